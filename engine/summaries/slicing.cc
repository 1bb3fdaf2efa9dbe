#include "engine/summaries/slicing.h"

#include <vector>

#include "common/status_macros.h"
#include "engine/in_process/models.h"
#include "engine/in_process/threads.h"

namespace gammad {

absl::Status Accumulate(Accumulator& sum, Range range, uint64_t blocks,
                        std::span<const std::unique_ptr<Queue>> queues,
                        const std::string& device, const Progress& progress) {
  sum.Credit(device);
  if (sum.work().model) {
    return RunModel(sum.work().Over(range), queues, progress,
                    [&](const KernelJob& job, Queue& queue) {
                      return sum.TakeResults(job, queue, device);
                    });
  }
  std::vector<absl::Status> outcomes(queues.size());
  absl::Status ended = InPieces(
      range, sum.SliceSize(blocks), static_cast<int>(queues.size()),
      [&](uint64_t done) {
        return outcomes[0].ok() && (!progress || progress(done));
      },
      [&](Range slice, int worker) {
        slice.offset += range.offset;
        outcomes[worker].Update(sum.Take(slice, *queues[worker], device));
      });
  for (const absl::Status& outcome : outcomes) GAMMAD_RETURN_IF_ERROR(outcome);
  return ended;
}

}  // namespace gammad
