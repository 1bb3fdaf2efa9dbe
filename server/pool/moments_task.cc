#include "server/pool/moments_task.h"

#include <utility>

#include "common/status_macros.h"
#include "kernels/spec.h"

namespace gammad {

MomentsTask::MomentsTask(
    const Job& job, std::function<void(absl::StatusOr<MomentsOutcome>)> on_end)
    : job_(job), on_end_(std::move(on_end)), reorder_(job.offset) {}

uint64_t MomentsTask::Cut(Range next, const QueueLimits& limits) {
  // How far the other devices may run ahead of one that is stuck.
  constexpr size_t kMostWaiting = 4096;
  if (reorder_.WouldCrowd(next.offset, kMostWaiting)) return 0;
  return FirstNodeCount(next.offset, next.count, limits.summary_blocks);
}

absl::Status MomentsTask::Run(Range slice, Device& device, Queue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Summary summary,
                          queue.Reduce(Slice(job_, slice.offset, slice.count)));
  reorder_.Add(
      slice, {summary, &device.info()}, [this](Range range, Part part) {
        merged_.Update(outcome_.state.Append({range.offset, part.summary}));
        outcome_.devices.insert(part.device->id);
      });
  return absl::OkStatus();
}

void MomentsTask::End(absl::Status status) {
  status.Update(merged_);
  if (status.ok()) {
    on_end_(std::move(outcome_));
  } else {
    on_end_(status);
  }
}

}  // namespace gammad
