#include "server/pool/histogram_task.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "kernels/spec.h"

namespace gammad {

HistogramTask::HistogramTask(
    const KernelJob& job, std::shared_ptr<const Binning> binning,
    std::function<void(absl::StatusOr<HistogramOutcome>)> on_end)
    : job_(job),
      binning_(std::move(binning)),
      on_end_(std::move(on_end)),
      outcome_{std::vector<uint64_t>(binning_->edge_count + 1), {}} {}

uint64_t HistogramTask::Cut(Range next, const QueueLimits& limits) {
  return std::min(next.count,
                  limits.slice_blocks * kBlockSize - next.offset % kBlockSize);
}

absl::Status HistogramTask::Run(Range slice, Device& device, Queue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(
      const std::vector<uint32_t> counts,
      queue.Histogram(SliceOf(job_, slice.offset, slice.count), *binning_));
  const absl::MutexLock lock(&mutex_);
  std::ranges::transform(outcome_.counts, counts, outcome_.counts.begin(),
                         std::plus());
  outcome_.devices.insert(device.info().id);
  return absl::OkStatus();
}

void HistogramTask::End(absl::Status status) {
  if (!status.ok()) return on_end_(status);
  absl::ReleasableMutexLock lock(&mutex_);
  HistogramOutcome outcome = std::move(outcome_);
  lock.Release();
  on_end_(std::move(outcome));
}

}  // namespace gammad
