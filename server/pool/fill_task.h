#ifndef GAMMAD_SERVER_POOL_FILL_TASK_H_
#define GAMMAD_SERVER_POOL_FILL_TASK_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "kernels/work/work.h"
#include "server/pool/array_source.h"
#include "server/pool/broadcasts.h"
#include "server/pool/pool.h"
#include "server/pool/ring.h"
#include "server/pool/task.h"

namespace gammad {

// Consecutive samples that one device made.
struct Chunk {
  Range range;
  const DeviceInfo* device;
  Buffer data;  // In host memory. Null if they went to a ring.
};

struct FillPlan {
  Work work;
  // Without a ring, samples go to buffers of the cache, at most this many to
  // each.
  uint64_t chunk_samples = 0;
  // One for each buffer that can be out at a time, so that a chunk which is
  // stuck in a socket keeps only its own.
  std::vector<Reservation> charges = {};
  std::shared_ptr<Ring> ring = nullptr;
  // Null if every operand is a scalar or is broadcast.
  std::shared_ptr<const ArraySource> arrays = nullptr;
  Reservation row_charge = nullptr;  // For the work's row.
  std::optional<ModelShare> model = std::nullopt;
  std::shared_ptr<const Broadcasts> broadcasts = nullptr;
};

// Makes samples and delivers them in order. With buffers, it stays a few chunks
// ahead of those that have been let go, which is the back-pressure. With a
// ring, it goes as far as it is allowed.
class FillTask final : public Task,
                       public std::enable_shared_from_this<FillTask> {
 public:
  static constexpr uint64_t kWindowChunks = 8;

  // Neither callback may block.
  FillTask(Pool& pool, FillPlan plan, std::function<void(Chunk)> on_chunk,
           std::function<void(absl::Status)> on_end);

  // Lets it make this many more samples.
  void Allow(uint64_t samples);

  uint64_t Cut(Range next, const QueueLimits& limits) override;
  absl::Status Run(Range slice, Device& device, Queue& queue) override;
  Turns Begin(Range slice, Device& device, Queue& queue) override;
  uint64_t MostAtOnce() const override {
    return plan_.model ? plan_.model->slices.at_once : kIndexLimit;
  }
  void End(absl::Status status) override { on_end_(std::move(status)); }
  bool DeliversAsItGoes() const override { return true; }
  bool Settled() const override {
    return plan_.work.count <= plan_.chunk_samples || lent_ == 0;
  }

 private:
  absl::Status ImportArrays(Range slice, Queue& queue) const;
  absl::Status Fill(Range slice, const KernelJob& job, Device& device,
                    Queue& queue);
  Buffer Lend(Buffer buffer, uint64_t samples);
  void TakeBack(uint64_t samples);
  // Passes on each chunk whose turn has come, one at a time and with no lock
  // held. Another thread's call may pass this one on.
  void Deliver(Range slice, absl::StatusOr<Chunk> chunk);
  void PassOn(absl::StatusOr<Chunk> chunk);

  Pool& pool_;
  const FillPlan plan_;
  const KernelJob job_;
  const std::function<void(Chunk)> on_chunk_;
  const std::function<void(absl::Status)> on_end_;
  std::atomic<uint64_t> limit_;  // No slice starts at or past this index.
  std::atomic<int> lent_ = 0;    // Chunks that have not been let go.
  absl::Mutex mutex_;
  // Finished slices by their offsets, and the offset whose turn it is.
  std::map<uint64_t, std::pair<Range, absl::StatusOr<Chunk>>> waiting_
      ABSL_GUARDED_BY(mutex_);
  uint64_t next_ ABSL_GUARDED_BY(mutex_);
  uint64_t withheld_ ABSL_GUARDED_BY(mutex_) = 0;  // Of the window, in samples.
  // Used in the order's turn only.
  bool refused_ = false;
  size_t turns_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_FILL_TASK_H_
