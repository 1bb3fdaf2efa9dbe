#include "server/pool/sample_task.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "kernels/spec.h"

namespace gammad {

SampleTask::SampleTask(Scheduler& scheduler, BufferCache& buffers,
                       const Job& job, uint64_t chunk_samples,
                       std::function<void(Chunk)> on_chunk,
                       std::function<void(absl::Status)> on_end)
    : scheduler_(scheduler),
      buffers_(buffers),
      job_(job),
      chunk_samples_(chunk_samples),
      on_chunk_(std::move(on_chunk)),
      on_end_(std::move(on_end)),
      limit_(job.offset + kWindowChunks * chunk_samples),
      reorder_(job.offset) {}

uint64_t SampleTask::Cut(Range next, const QueueLimits&) {
  return next.offset < limit_ ? std::min(next.count, chunk_samples_) : 0;
}

absl::Status SampleTask::Run(Range slice, Device& device, Queue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(Buffer buffer, buffers_.Take(device));
  GAMMAD_RETURN_IF_ERROR(queue.Fill(Slice(job_, slice.offset, slice.count),
                                    Memory::kHost, buffer));
  std::byte* const samples = buffer.get();
  Buffer lent(samples, [weak = weak_from_this(), buffer = std::move(buffer),
                        count = slice.count](void*) mutable {
    buffer.reset();
    if (const auto task = weak.lock()) {
      task->limit_ += count;
      task->scheduler_.Wake();
    }
  });
  reorder_.Add(slice, {slice, &device.info(), std::move(lent)},
               [this](Range, Chunk chunk) { on_chunk_(std::move(chunk)); });
  return absl::OkStatus();
}

void SampleTask::End(absl::Status status) { on_end_(std::move(status)); }

}  // namespace gammad
