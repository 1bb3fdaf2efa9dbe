#ifndef GAMMAD_ENGINE_CUDA_DISCOVERY_H_
#define GAMMAD_ENGINE_CUDA_DISCOVERY_H_

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {
namespace cuda {

class Api;

DeviceInfo Describe(const Api& api, int device);

}  // namespace cuda

// The devices that the driver shows, so CUDA_VISIBLE_DEVICES applies.
absl::StatusOr<Devices> FindCudaDevices(const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CUDA_DISCOVERY_H_
