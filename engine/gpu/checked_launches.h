// Runs a queue's jobs to their ends. Where a piece of one is named, that piece
// is compared with the CPU's, and DATA_LOSS says that they differ.
#ifndef GAMMAD_ENGINE_GPU_CHECKED_LAUNCHES_H_
#define GAMMAD_ENGINE_GPU_CHECKED_LAUNCHES_H_

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/checks/good_checks.h"
#include "engine/gpu/queue_kernels.h"
#include "engine/gpu/queue_resources.h"

namespace gammad {

// The part of a job that lies in its block number `i`.
KernelJob BlockOf(const KernelJob& job, uint64_t i);

// A summary's pieces are its blocks. So are a fill's, or else about as many
// values in whole rows.
uint64_t CheckedPieces(const KernelJob& job);

// The resources must outlive it.
class CheckedLaunches {
 public:
  using Checked = std::optional<uint64_t>;

  CheckedLaunches(QueueResources& resources, absl::Duration hang_timeout)
      : resources_(resources),
        stream_(*resources.stream),
        host_(*resources.on_host()),
        hang_timeout_(hang_timeout) {}

  // These are Queue's, for jobs within its limits.
  absl::StatusOr<uint64_t> Load(Module module) { return kernels_.Load(module); }
  absl::Status Fill(const KernelJob& job, const Destination& to,
                    Checked checked);
  absl::StatusOr<MomentSums> Reduce(const KernelJob& job, Checked checked);
  absl::StatusOr<std::vector<uint32_t>> Histogram(const KernelJob& job,
                                                  const Binning& binning,
                                                  Checked checked);
  absl::StatusOr<SlotTotals> Tally(const KernelJob& job, const TallyPlan& plan,
                                   Checked checked);

  absl::Status Repeat(const GoodCheck& check);
  absl::Status Wait();
  absl::Duration TakeCopyTime() { return std::exchange(copy_time_, {}); }

 private:
  struct LastLaunch {
    size_t kernel = 0;
    uint64_t count = 0;
    absl::Duration wait;
  };

  absl::Status CheckTally(const KernelJob& job, const TallyPlan& plan,
                          uint64_t checked);
  absl::StatusOr<SlotTotals> TallyUnchecked(const KernelJob& job,
                                            const TallyPlan& plan);
  absl::StatusOr<SlotTotals> FetchSlots(std::span<const ListedSlot> on_device);
  bool BlockMatches(const KernelJob& block, uint64_t skipped,
                    const std::byte* made) const;
  bool LeafMatches(const KernelJob& job, uint64_t leaf);
  absl::Status RemakeBlock(KernelId id, const KernelJob& job,
                           const KernelJob& block);
  absl::Status FetchBlock(const void* from, size_t bytes);
  absl::Status BringToHost(const KernelJob& job, void* to);
  absl::Status WaitAsBefore(KernelId id, const KernelJob& job);

  QueueResources& resources_;
  CommandStream& stream_;
  SmallArrays& host_;
  const absl::Duration hang_timeout_;
  QueueKernels kernels_{resources_};
  LastLaunch last_;
  uint32_t large_copies_ = 0;
  absl::Duration time_for_a_megabyte_;
  absl::Duration copy_time_;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_CHECKED_LAUNCHES_H_
