#ifndef GAMMAD_ENGINE_CUDA_DISCOVERY_H_
#define GAMMAD_ENGINE_CUDA_DISCOVERY_H_

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {
namespace cuda {

struct Api;

// Sets `device` to the ordinal's CUdevice, and fills in its name and addresses.
absl::Status Describe(const Api& api, int ordinal, int& device,
                      DeviceInfo& info);

}  // namespace cuda

// The devices that the driver shows, so CUDA_VISIBLE_DEVICES applies.
absl::StatusOr<Devices> FindCudaDevices(const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CUDA_DISCOVERY_H_
