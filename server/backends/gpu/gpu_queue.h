#ifndef GAMMAD_SERVER_BACKENDS_GPU_GPU_QUEUE_H_
#define GAMMAD_SERVER_BACKENDS_GPU_GPU_QUEUE_H_

#include <memory>

#include "absl/time/time.h"
#include "server/backends/device.h"
#include "server/backends/gpu/spot_check.h"
#include "server/backends/gpu/workbench.h"

namespace gammad {

// What the queues of one GPU have in common.
struct GpuCommons {
  absl::Duration hang_timeout;
  SpotChecks checks;
  Stranded stranded;
};

// A Queue over any vendor's stream. `commons` must outlive it.
std::unique_ptr<Queue> NewGpuQueue(std::unique_ptr<Workbench> bench,
                                   GpuCommons& commons);

}  // namespace gammad

#endif  // GAMMAD_SERVER_BACKENDS_GPU_GPU_QUEUE_H_
