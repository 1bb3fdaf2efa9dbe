#ifndef GAMMAD_ENGINE_LEVEL_ZERO_DISCOVERY_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_DISCOVERY_H_

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {
namespace ze {

struct Tile;

// Completes both. An error says why the tile cannot serve.
absl::Status Describe(Tile& tile, DeviceInfo& info);

}  // namespace ze

// Each tile that the drivers show, once, whatever ZE_FLAT_DEVICE_HIERARCHY is.
// The drivers apply ZE_AFFINITY_MASK.
absl::StatusOr<Devices> FindLevelZeroDevices(const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_DISCOVERY_H_
