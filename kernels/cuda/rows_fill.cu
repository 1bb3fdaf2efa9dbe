#include "kernels/cuda/vendor.h"

namespace gammad::cuda {

extern "C" __global__ void __launch_bounds__(kRowThreads, kRowGroups)
    gammad_rows_fill(GAMMAD_IN_STREAM_PARAMETERS) {
  RowsFill<Chosen>(job, {layout, {a, b, c, d}, seed, offset, first_bad, out},
                   LocalMemory<RowSpace>());
}

}  // namespace gammad::cuda
