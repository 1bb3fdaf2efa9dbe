#ifndef GAMMAD_SERVER_POOL_RING_TASK_H_
#define GAMMAD_SERVER_POOL_RING_TASK_H_

#include <functional>
#include <memory>
#include <utility>

#include "server/pool/pool.h"
#include "server/pool/ring.h"
#include "server/pool/task.h"

namespace gammad {

// Makes a ring on a device's own thread, since drivers take their time over it.
// Its range is any one sample.
class RingTask final : public Task {
 public:
  RingTask(
      Pool& pool, const RingLayout& layout, Reservation charge,
      std::function<void(absl::StatusOr<std::shared_ptr<RingMemory>>)> on_end)
      : pool_(pool),
        layout_(layout),
        charge_(std::move(charge)),
        on_end_(std::move(on_end)) {}

  uint64_t Cut(Range next, const QueueLimits&) override { return next.count; }

  bool MakesSamples() const override { return false; }

  absl::Status Run(Range, Device&, Queue& queue) override {
    pool_.buffers().Trim();
    ring_ = RingMemory::Create(layout_, queue, charge_);
    // A GPU that a simulation has filled up, or that cannot share, is not
    // faulty.
    const absl::Status status = ring_.status();
    const bool faulty = absl::IsDeadlineExceeded(status) ||
                        absl::IsAborted(status) || absl::IsUnavailable(status);
    return faulty && layout_.memory == Memory::kDevice ? status
                                                       : absl::OkStatus();
  }

  void End(absl::Status status) override {
    charge_.reset();
    if (!status.ok()) ring_ = status;
    on_end_(std::move(ring_));
  }

 private:
  Pool& pool_;
  const RingLayout layout_;
  Reservation charge_;
  const std::function<void(absl::StatusOr<std::shared_ptr<RingMemory>>)>
      on_end_;
  absl::StatusOr<std::shared_ptr<RingMemory>> ring_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_RING_TASK_H_
