#ifndef GAMMAD_ENGINE_DRIVER_API_DISCOVERY_H_
#define GAMMAD_ENGINE_DRIVER_API_DISCOVERY_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "engine/device.h"
#include "engine/driver_api/api.h"
#include "engine/gpu/gpu_context.h"

namespace gammad::driver_api {

// The device is unusable if `fitness` is an error, or the driver fails.
DeviceInfo Describe(const Api& api, int device, const absl::Status& fitness);

// The devices that the driver shows, so its variables that hide some apply.
absl::StatusOr<Devices> FindDevices(
    const Api& api, const std::function<DeviceInfo(int)>& describe,
    const std::function<std::shared_ptr<GpuContext>(Place)>& new_context,
    const BackendOptions& options);

}  // namespace gammad::driver_api

#endif  // GAMMAD_ENGINE_DRIVER_API_DISCOVERY_H_
