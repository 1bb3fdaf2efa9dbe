#include "server/pool/moments_task.h"

#include <utility>

#include "common/status_macros.h"
#include "engine/summarize.h"
#include "kernels/spec.h"

namespace gammad {

MomentsTask::MomentsTask(
    const KernelJob& job,
    std::function<void(absl::StatusOr<MomentsOutcome>)> on_end)
    : job_(job), on_end_(std::move(on_end)), reorder_(job.offset) {}

uint64_t MomentsTask::Cut(Range next, const QueueLimits& limits) {
  // How far the other devices may run ahead of one that is stuck.
  constexpr size_t kMostWaiting = 2048;
  if (reorder_.WouldCrowd(next.offset, kMostWaiting)) return 0;
  const uint64_t most = limits.BlocksOf(job_) * kBlockSize;
  return next.count <= most ? next.count : most - next.offset % most;
}

absl::Status MomentsTask::Run(Range slice, Device& device, Queue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(
      MomentsState state,
      Summarize(queue, SliceOf(job_, slice.offset, slice.count)));
  reorder_.Add(slice, {std::move(state), &device.info()},
               [this](Range, const Part& part) {
                 merged_.Update(outcome_.state.Append(part.state));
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
