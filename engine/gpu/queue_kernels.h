// Chooses and launches the kernels for a queue's jobs. Gamma has kernels that
// summarize samples as they make them. Any other distribution fills the staging
// memory, a piece at a time, and one shared module summarizes that.
#ifndef GAMMAD_ENGINE_GPU_QUEUE_KERNELS_H_
#define GAMMAD_ENGINE_GPU_QUEUE_KERNELS_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "engine/gpu/queue_resources.h"
#include "kernels/cpu/kernel.h"

namespace gammad {

// Nothing here waits. The resources must outlive it.
class QueueKernels {
 public:
  explicit QueueKernels(const QueueResources& resources)
      : resources_(resources), stream_(*resources.stream) {}

  // Returns the grid stride of the kernel that makes the samples.
  absl::StatusOr<uint64_t> Load(Module module);

  // Copies what the job has of its operands on the host. It comes before any
  // launch below.
  absl::Status SendOperands(const KernelJob& job);

  // The job starts `skipped` samples into the arrays that were sent.
  absl::Status Fill(const KernelJob& job, uint64_t skipped, void* out);
  // The same with arrays, and perhaps a list of indices, on the device.
  absl::Status Fill(const KernelJob& job, const cpu::Arrays& arrays,
                    const uint64_t* indices, void* out);
  absl::Status Reduce(const KernelJob& job, MomentSums* leaves);
  absl::Status Merge(MomentSums* nodes, uint32_t count, uint32_t width,
                     MomentSums* merged);
  // These two use the small arrays on the device.
  absl::Status Histogram(const KernelJob& job);
  // It leaves the slots that are not empty in `list`, and counts them.
  absl::Status Tally(const KernelJob& job, uint32_t slot_count,
                     SlotWords* slots, ListedSlot* list);

  static KernelId FillKernelOf(const KernelJob& job);

  // The operands on one side, from `skipped` samples into the arrays.
  static cpu::Arrays ArraysIn(const SmallArrays* side, const KernelJob& job,
                              uint64_t skipped);

 private:
  // Calls use(piece), after launching the piece's fill of the staging memory.
  absl::Status InPieces(KernelJob job,
                        absl::FunctionRef<absl::Status(const KernelJob&)> use);

  const QueueResources& resources_;
  CommandStream& stream_;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_QUEUE_KERNELS_H_
