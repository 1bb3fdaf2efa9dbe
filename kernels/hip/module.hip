// One module. The build names its file in ../gpu/entry/.
#include "kernels/hip/vendor.h"

namespace gammad::hip {
#include GAMMAD_ENTRY_POINTS
}  // namespace gammad::hip
