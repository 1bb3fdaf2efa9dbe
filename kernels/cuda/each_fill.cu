#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(EachFillGeometry, kEachFillGroups)
gammad_each_fill(const __grid_constant__ KernelJob job,
                 const double* __restrict__ a, const double* __restrict__ b,
                 const double* __restrict__ c, const double* __restrict__ d,
                 void* __restrict__ out) {
  Fill<EachFillGeometry>(OwnParams{job, {a, b, c, d}},
                         Store<EachFillGeometry>{job, out});
}

}  // namespace gammad::cuda
