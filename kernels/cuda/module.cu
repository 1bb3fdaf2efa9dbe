// One module. The build names its file in ../gpu/entry/.
#include "kernels/cuda/vendor.h"

namespace gammad::cuda {
#include GAMMAD_ENTRY_POINTS
}  // namespace gammad::cuda
