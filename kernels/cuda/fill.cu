#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(FillGeometry, kFillGroups)
gammad_fill(const __grid_constant__ KernelJob job, void* out) {
  Fill<FillGeometry>(SameParams{job}, Store<FillGeometry>{job, out});
}

}  // namespace gammad::cuda
