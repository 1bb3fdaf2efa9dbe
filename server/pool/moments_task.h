#ifndef GAMMAD_SERVER_POOL_MOMENTS_TASK_H_
#define GAMMAD_SERVER_POOL_MOMENTS_TASK_H_

#include <functional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/kernel_job.h"
#include "kernels/tree.h"
#include "server/pool/reorder.h"
#include "server/pool/task.h"

namespace gammad {

struct MomentsOutcome {
  MomentsState state;
  std::set<std::string> devices;  // The ids of those that served.
};

// Reduces a job a slice at a time, and merges the slices in order.
class MomentsTask final : public Task {
 public:
  MomentsTask(const KernelJob& job,
              std::function<void(absl::StatusOr<MomentsOutcome>)> on_end);

  uint64_t Cut(Range next, const QueueLimits& limits) override;
  absl::Status Run(Range slice, Device& device, Queue& queue) override;
  void End(absl::Status status) override;

 private:
  struct Part {
    MomentsState state;
    const DeviceInfo* device;
  };

  const KernelJob job_;
  const std::function<void(absl::StatusOr<MomentsOutcome>)> on_end_;
  Reorder<Part> reorder_;
  // Written in the order's turn only.
  MomentsOutcome outcome_;
  absl::Status merged_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_MOMENTS_TASK_H_
