#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(EachFillGeometry, kEachFillGroups)
gammad_each_fill(const __grid_constant__ Job job, const Strides strides,
                 const double* __restrict__ shapes,
                 const double* __restrict__ scales, void* __restrict__ out) {
  Fill<EachFillGeometry>(OwnParams{job, strides, shapes, scales}, out);
}

}  // namespace gammad::cuda
