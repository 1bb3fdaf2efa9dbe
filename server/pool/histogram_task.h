#ifndef GAMMAD_SERVER_POOL_HISTOGRAM_TASK_H_
#define GAMMAD_SERVER_POOL_HISTOGRAM_TASK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "kernels/kernel_job.h"
#include "server/pool/task.h"

namespace gammad {

struct HistogramOutcome {
  std::vector<uint64_t> counts;  // Below the bins, in each, and above them.
  std::set<std::string> devices;
};

// Adds up the counts of a job's slices, which needs no order.
class HistogramTask final : public Task {
 public:
  HistogramTask(const KernelJob& job, std::shared_ptr<const Binning> binning,
                std::function<void(absl::StatusOr<HistogramOutcome>)> on_end);

  uint64_t Cut(Range next, const QueueLimits& limits) override;
  absl::Status Run(Range slice, Device& device, Queue& queue) override;
  void End(absl::Status status) override;

 private:
  const KernelJob job_;
  const std::shared_ptr<const Binning> binning_;
  const std::function<void(absl::StatusOr<HistogramOutcome>)> on_end_;
  absl::Mutex mutex_;
  HistogramOutcome outcome_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_HISTOGRAM_TASK_H_
