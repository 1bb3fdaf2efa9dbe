// A Device over any vendor's context.
#ifndef GAMMAD_ENGINE_GPU_GPU_DEVICE_H_
#define GAMMAD_ENGINE_GPU_GPU_DEVICE_H_

#include <cstddef>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/device.h"
#include "engine/gpu/gpu_context.h"

namespace gammad {

using GpuContextFactory =
    std::function<absl::StatusOr<std::shared_ptr<GpuContext>>()>;

// Why a device is unusable.
inline constexpr const char* kHasNoF64 =
    "it has no f64, in which every sample is computed; use another GPU, or the "
    "CPU, which gives the same samples";

// What is true of any GPU. The backend fills in the rest.
DeviceInfo GpuInfo(absl::string_view backend, size_t index);

std::unique_ptr<Device> NewGpuDevice(DeviceInfo info,
                                     GpuContextFactory create_context,
                                     const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_GPU_DEVICE_H_
