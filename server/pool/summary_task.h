#ifndef GAMMAD_SERVER_POOL_SUMMARY_TASK_H_
#define GAMMAD_SERVER_POOL_SUMMARY_TASK_H_

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "engine/summaries/accumulators.h"
#include "server/pool/task.h"

namespace gammad {

// Gives the slices of any summary to its accumulator.
class SummaryTask final : public Task {
 public:
  SummaryTask(std::shared_ptr<Accumulator> sum,
              std::function<void(absl::Status)> on_end)
      : sum_(std::move(sum)), on_end_(std::move(on_end)) {}

  uint64_t Cut(Range next, const QueueLimits& limits) override {
    if (!sum_->HasRoomFor(next.offset)) return 0;
    const uint64_t size = sum_->SliceSize(limits.slice_blocks);
    if (next.offset % kBlockSize + next.count <= size) return next.count;
    return std::min(next.count, size - next.offset % size);
  }

  absl::Status Run(Range slice, Device& device, Queue& queue) override {
    return sum_->Take(slice, queue, device.info().id);
  }

  void End(absl::Status status) override { on_end_(std::move(status)); }

 private:
  const std::shared_ptr<Accumulator> sum_;
  const std::function<void(absl::Status)> on_end_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_SUMMARY_TASK_H_
