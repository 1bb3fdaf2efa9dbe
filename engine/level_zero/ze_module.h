#ifndef GAMMAD_ENGINE_LEVEL_ZERO_ZE_MODULE_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_ZE_MODULE_H_

#include <string>

#include "absl/status/statusor.h"
#include "engine/level_zero/tile.h"

namespace gammad::ze {

// Loads the embedded image of that name into a context of the tile. Only the
// first tile of a kind compiles it.
absl::StatusOr<Owned<ze_module_handle_t>> LoadModule(
    const Tile& tile, ze_context_handle_t context, const std::string& name);

}  // namespace gammad::ze

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_ZE_MODULE_H_
