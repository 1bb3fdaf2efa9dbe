#ifndef GAMMAD_SERVER_BACKENDS_GPU_GPU_QUEUE_H_
#define GAMMAD_SERVER_BACKENDS_GPU_GPU_QUEUE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/backends/device.h"
#include "server/backends/gpu/stream.h"

namespace gammad {

// A Queue over any vendor's stream, with its scratch memory from `device`.
absl::StatusOr<std::unique_ptr<Queue>> NewGpuQueue(
    Device& device, std::unique_ptr<Stream> stream,
    absl::Duration hang_timeout);

}  // namespace gammad

#endif  // GAMMAD_SERVER_BACKENDS_GPU_GPU_QUEUE_H_
