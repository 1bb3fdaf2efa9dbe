#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

GAMMAD_KERNEL(FillGeometry, kFillGroups)
gammad_loaded_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  LoadedFill<FillGeometry>(
      job, {layout, {a, b, c, d}, seed, offset, first_bad, out},
      [](auto source, auto sink) { Fill<FillGeometry>(source, sink); });
}

}  // namespace gammad::cuda
