#include "engine/summarize.h"

#include "common/status_macros.h"
#include "kernels/spec.h"

namespace gammad {

absl::StatusOr<MomentsState> Summarize(Queue& queue, const KernelJob& job) {
  MomentsState state;
  const uint64_t end = job.offset + job.count;
  for (uint64_t offset = job.offset; offset < end;) {
    const uint64_t count =
        FirstNodeCount(offset, end - offset, queue.limits().BlocksOf(job));
    GAMMAD_ASSIGN_OR_RETURN(const Summary summary,
                            queue.Reduce(SliceOf(job, offset, count)));
    GAMMAD_RETURN_IF_ERROR(state.Append({offset, summary}));
    offset += count;
  }
  return state;
}

}  // namespace gammad
