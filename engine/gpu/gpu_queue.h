#ifndef GAMMAD_ENGINE_GPU_GPU_QUEUE_H_
#define GAMMAD_ENGINE_GPU_GPU_QUEUE_H_

#include <memory>

#include "absl/time/time.h"
#include "engine/checks/good_checks.h"
#include "engine/checks/spot_check.h"
#include "engine/device.h"
#include "engine/gpu/queue_resources.h"

namespace gammad {

// What the queues of one GPU have in common.
struct SharedByQueues {
  absl::Duration hang_timeout;
  SpotChecks checks;
  GoodChecks good_checks;
  HungQueues hung;
};

// A Queue over any vendor's stream. `shared` must outlive it.
std::unique_ptr<Queue> NewGpuQueue(std::unique_ptr<QueueResources> resources,
                                   SharedByQueues& shared);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_GPU_QUEUE_H_
