// What a GPU queue's commands may touch, and what becomes of it when they hang.
#ifndef GAMMAD_ENGINE_GPU_QUEUE_RESOURCES_H_
#define GAMMAD_ENGINE_GPU_QUEUE_RESOURCES_H_

#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"
#include "engine/device.h"
#include "engine/gpu/gpu_context.h"
#include "kernels/gpu/geometry.h"

namespace gammad {

// The small arrays that cross to or from the device, laid out alike on both
// sides.
struct SmallArrays {
  double operands[kMostOperands][kMaxElements];
  Binning binning;
  uint32_t counts[2 * kMaxPlaces];
  TallyPlan plan;
  uint32_t listed_slots;
  ColumnStep steps[kMostTapeSteps];
  StepTotals totals;
  MomentSums root;
  // For checks.
  MomentSums leaves[kMergeWidth];
  MomentSums parent;
  std::byte block[kMaxElements * sizeof(double)];  // Or a row, or slots.
};

// Memory for the columns of models.
struct ColumnSpace {
  Buffer memory;
  size_t bytes;
  std::weak_ptr<void> borrower = {};
  // Those that it begins with.
  std::vector<std::weak_ptr<const std::vector<double>>> tables = {};
  Stopwatch unused = {};
};

struct QueueResources {
  static absl::StatusOr<std::unique_ptr<QueueResources>> Create(
      std::shared_ptr<GpuContext> context, Conversions conversions);

  SmallArrays* on_host() const {
    return reinterpret_cast<SmallArrays*>(host_arrays.get());
  }
  // For the addresses of its members only.
  SmallArrays* on_device() const {
    return reinterpret_cast<SmallArrays*>(device_arrays.get());
  }

  std::shared_ptr<GpuContext> context;
  QueueLimits limits{};
  Buffer staging;  // Samples on their way to the host.
  Buffer leaves;
  Buffer parents;
  Buffer host_arrays;
  Buffer device_arrays;
  Buffer destination;
  // These are made at first need.
  Buffer slots;  // A tally's, and behind them the list of those in use.
  size_t slot_room = 0;
  std::vector<ColumnSpace> spaces;
  std::vector<Table> sources;  // On their way to one of those.
  std::unique_ptr<CommandStream> stream;
};

// Keeps the resources of queues whose commands are stuck. Freeing one would
// fault the device, or give its late writes to the memory's next owner.
// Thread-safe.
class HungQueues {
 public:
  HungQueues() = default;
  ~HungQueues();

  void Add(std::unique_ptr<QueueResources> resources);

  // Frees those that have since finished or failed. True if none is left.
  bool Sweep();

 private:
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<QueueResources>> kept_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_GPU_QUEUE_RESOURCES_H_
