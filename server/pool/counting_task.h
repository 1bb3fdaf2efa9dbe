// The summaries that add up whole numbers, which needs no order.
#ifndef GAMMAD_SERVER_POOL_COUNTING_TASK_H_
#define GAMMAD_SERVER_POOL_COUNTING_TASK_H_

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/status_macros.h"
#include "server/pool/task.h"

namespace gammad {

// Ask gives a slice's result, on any thread. Add takes it, under a lock.
struct HistogramOutcome {
  explicit HistogramOutcome(std::shared_ptr<const Binning> bins)
      : binning(std::move(bins)), counts(binning->edge_count + 1) {}

  auto Ask(Queue& queue, const KernelJob& slice) const {
    return queue.Histogram(slice, *binning);
  }
  absl::Status Add(const std::vector<uint32_t>& more) {
    std::ranges::transform(counts, more, counts.begin(), std::plus());
    return absl::OkStatus();
  }

  std::shared_ptr<const Binning> binning;
  std::vector<uint64_t> counts;  // Below the bins, in each, and above them.
  std::set<std::string> devices;
};

struct TallyOutcome {
  explicit TallyOutcome(const TallyPlan& windows) : plan(windows), sum(plan) {}

  auto Ask(Queue& queue, const KernelJob& slice) const {
    return queue.Tally(slice, plan);
  }
  absl::Status Add(const SlotTotals& more) { return sum.Add(more); }

  TallyPlan plan;
  TallySum sum;
  std::set<std::string> devices;
};

template <typename Outcome>
class CountingTask final : public Task {
 public:
  CountingTask(const KernelJob& job, Outcome empty,
               std::function<void(absl::StatusOr<Outcome>)> on_end)
      : job_(job), on_end_(std::move(on_end)), outcome_(std::move(empty)) {}

  uint64_t Cut(Range next, const QueueLimits& limits) override {
    return std::min(next.count, limits.BlocksOf(job_) * kBlockSize -
                                    next.offset % kBlockSize);
  }

  absl::Status Run(Range slice, Device& device, Queue& queue) override {
    GAMMAD_ASSIGN_OR_RETURN(
        const auto more,
        outcome_.Ask(queue, SliceOf(job_, slice.offset, slice.count)));
    const absl::MutexLock lock(&mutex_);
    outcome_.devices.insert(device.info().id);
    return outcome_.Add(more);
  }

  void End(absl::Status status) override {
    if (!status.ok()) return on_end_(status);
    on_end_(std::move(outcome_));
  }

 private:
  const KernelJob job_;
  const std::function<void(absl::StatusOr<Outcome>)> on_end_;
  absl::Mutex mutex_;
  Outcome outcome_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_COUNTING_TASK_H_
