#ifndef GAMMAD_SERVER_POOL_MODEL_SUMMARY_TASK_H_
#define GAMMAD_SERVER_POOL_MODEL_SUMMARY_TASK_H_

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "engine/summaries/accumulators.h"
#include "server/pool/scheduler.h"

namespace gammad {

// Gives the results of a model's slices to an accumulator. After a scenario has
// failed it goes on with the earlier slices alone, to name the first that does.
class ModelSummaryTask final : public Task {
 public:
  ModelSummaryTask(Scheduler& scheduler, ModelSlices slices,
                   std::shared_ptr<Accumulator> sum,
                   std::function<void(absl::Status)> on_end)
      : scheduler_(scheduler),
        slices_(std::move(slices)),
        sum_(std::move(sum)),
        on_end_(std::move(on_end)) {}

  uint64_t Cut(Range next, const QueueLimits& limits) override {
    return sum_->HasRoomFor(next.offset) || next.offset > failed_
               ? slices_.Cut(next, limits)
               : 0;
  }

  uint64_t MostAtOnce() const override { return slices_.at_once; }

  Turns Begin(Range slice, Device& device, Queue& queue) override {
    const auto use = [this, slice, &device,
                      &queue](const absl::StatusOr<KernelJob>& job) {
      if (job.ok()) return sum_->TakeResults(*job, queue, device.info().id);
      Refuse(slice.offset, job.status());
      return absl::OkStatus();
    };
    return [this, slice, turns = slices_.Begin(slice, queue, use)] {
      return slice.offset > failed_ ? true : turns();
    };
  }

  void End(absl::Status status) override {
    // Every slice has ended, so none writes the refusal.
    on_end_(status.ok() ? refusal_ : std::move(status));
  }

 private:
  void Refuse(uint64_t offset, const absl::Status& why) {
    scheduler_.Truncate(this, offset);
    const absl::MutexLock lock(&mutex_);
    if (offset > failed_) return;
    failed_ = offset;
    refusal_ = why;
  }

  Scheduler& scheduler_;
  const ModelSlices slices_;
  const std::shared_ptr<Accumulator> sum_;
  const std::function<void(absl::Status)> on_end_;
  std::atomic<uint64_t> failed_ = kIndexLimit;  // The first such slice.
  absl::Mutex mutex_;
  absl::Status refusal_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_MODEL_SUMMARY_TASK_H_
