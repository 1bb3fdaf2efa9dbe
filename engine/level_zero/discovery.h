#ifndef GAMMAD_ENGINE_LEVEL_ZERO_DISCOVERY_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_DISCOVERY_H_

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {

// Each tile that the drivers show, once, whatever ZE_FLAT_DEVICE_HIERARCHY is.
// The drivers apply ZE_AFFINITY_MASK.
absl::StatusOr<Devices> FindLevelZeroDevices(const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_DISCOVERY_H_
