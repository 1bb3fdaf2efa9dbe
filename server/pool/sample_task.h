#ifndef GAMMAD_SERVER_POOL_SAMPLE_TASK_H_
#define GAMMAD_SERVER_POOL_SAMPLE_TASK_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "kernels/job.h"
#include "server/pool/buffer_cache.h"
#include "server/pool/reorder.h"
#include "server/pool/scheduler.h"
#include "server/pool/task.h"

namespace gammad {

// Consecutive samples in host memory.
struct Chunk {
  Range range;
  const DeviceInfo* device;
  Buffer data;
};

// Makes a job's samples and delivers them in order. It stays a few chunks ahead
// of those that have been let go, which is the back-pressure.
class SampleTask final : public Task,
                         public std::enable_shared_from_this<SampleTask> {
 public:
  static constexpr uint64_t kWindowChunks = 8;

  // Neither callback may block. A chunk has at most `chunk_samples` samples,
  // which must fit a buffer of the cache.
  SampleTask(Scheduler& scheduler, BufferCache& buffers, const Job& job,
             uint64_t chunk_samples, std::function<void(Chunk)> on_chunk,
             std::function<void(absl::Status)> on_end);

  uint64_t Cut(Range next, const QueueLimits& limits) override;
  absl::Status Run(Range slice, Device& device, Queue& queue) override;
  void End(absl::Status status) override;

 private:
  Scheduler& scheduler_;
  BufferCache& buffers_;
  const Job job_;
  const uint64_t chunk_samples_;
  const std::function<void(Chunk)> on_chunk_;
  const std::function<void(absl::Status)> on_end_;
  std::atomic<uint64_t> limit_;  // No slice starts at or past this index.
  Reorder<Chunk> reorder_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_SAMPLE_TASK_H_
