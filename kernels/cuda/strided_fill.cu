#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(EachFillGeometry, kStridedFillGroups)
gammad_strided_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  StridedFill<EachFillGeometry>(
      job, {layout, {a, b, c, d}, seed, offset, first_bad, out},
      [](auto source, auto sink) { Fill<EachFillGeometry>(source, sink); });
}

}  // namespace gammad::cuda
