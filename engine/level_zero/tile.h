#ifndef GAMMAD_ENGINE_LEVEL_ZERO_TILE_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_TILE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "engine/binary_cache.h"
#include "engine/level_zero/ze_api.h"

namespace gammad::ze {

// What discovery learns of a tile.
struct Tile {
  const Api* api;
  ze_driver_handle_t driver;  // Null in a caller's context.
  ze_device_handle_t device;
  std::shared_ptr<BinaryCache> binaries;
  // Equal for tiles that can run each other's binaries.
  std::string kind = {};
  uint32_t compute_ordinal = 0;
  // ZEX_NUMBER_OF_CCS can divide a tile between two or four.
  uint32_t compute_engines = 1;
  uint32_t copy_ordinal = 0;  // Of a copy engine, if the tile has one.
  uint32_t lanes = 0;         // The work items that one engine runs at once.
};

}  // namespace gammad::ze

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_TILE_H_
