#ifndef GAMMAD_ENGINE_CPU_CPU_DEVICE_H_
#define GAMMAD_ENGINE_CPU_CPU_DEVICE_H_

#include "absl/status/statusor.h"
#include "engine/device.h"

namespace gammad {

// The CPU as one device, with a queue for each thread.
absl::StatusOr<Devices> FindCpuDevices(const BackendOptions& options);

std::unique_ptr<Queue> NewCpuQueue();

}  // namespace gammad

#endif  // GAMMAD_ENGINE_CPU_CPU_DEVICE_H_
