#ifndef GAMMAD_SERVER_BACKENDS_CPU_CPU_DEVICE_H_
#define GAMMAD_SERVER_BACKENDS_CPU_CPU_DEVICE_H_

#include "absl/status/statusor.h"
#include "server/backends/device.h"

namespace gammad {

// The CPU as one device, with a queue for each thread.
absl::StatusOr<Devices> FindCpuDevices(const BackendOptions& options);

}  // namespace gammad

#endif  // GAMMAD_SERVER_BACKENDS_CPU_CPU_DEVICE_H_
