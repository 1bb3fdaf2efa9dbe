#ifndef GAMMAD_ENGINE_HIP_DISCOVERY_H_
#define GAMMAD_ENGINE_HIP_DISCOVERY_H_

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {
namespace hip {

class Api;

DeviceInfo Describe(const Api& api, int device);

}  // namespace hip

// The devices that the driver shows, so ROCR_VISIBLE_DEVICES and
// HIP_VISIBLE_DEVICES apply.
absl::StatusOr<Devices> FindHipDevices(const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_HIP_DISCOVERY_H_
