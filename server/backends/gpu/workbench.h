// What a GPU queue's commands may touch, and what becomes of it when they hang.
#ifndef GAMMAD_SERVER_BACKENDS_GPU_WORKBENCH_H_
#define GAMMAD_SERVER_BACKENDS_GPU_WORKBENCH_H_

#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "kernels/gpu/geometry.h"
#include "server/backends/device.h"
#include "server/backends/gpu/gpu_context.h"

namespace gammad {

// The small arrays that cross to or from the device, laid out alike on both
// sides.
struct Exchange {
  double shapes[kMaxElements];
  double scales[kMaxElements];
  Binning binning;
  uint32_t counts[2 * kMaxPlaces];
  Summary root;
  // For checks.
  Summary leaves[kMergeWidth];
  Summary parent;
  std::byte block[kBlockSize * sizeof(double)];
};

struct Workbench {
  static absl::StatusOr<std::unique_ptr<Workbench>> Create(
      std::shared_ptr<GpuContext> context, Conversions conversions);

  Exchange* on_host() const {
    return reinterpret_cast<Exchange*>(host_exchange.get());
  }
  // For the addresses of its members only.
  Exchange* on_device() const {
    return reinterpret_cast<Exchange*>(device_exchange.get());
  }

  std::shared_ptr<GpuContext> context;
  QueueLimits limits{};
  Buffer staging;  // Samples on their way to the host.
  Buffer leaves;
  Buffer parents;
  Buffer host_exchange;
  Buffer device_exchange;
  Buffer destination;
  std::unique_ptr<Stream> stream;
};

// Keeps workbenches whose commands are stuck. Freeing one would fault the
// device, or give its late writes to the memory's next owner. Thread-safe.
class Stranded {
 public:
  Stranded() = default;
  ~Stranded();

  void Add(std::unique_ptr<Workbench> bench);

  // Frees those that have since finished or failed. True if none is left.
  bool Sweep();

 private:
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Workbench>> benches_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_BACKENDS_GPU_WORKBENCH_H_
