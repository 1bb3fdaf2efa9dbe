#include "server/pool/fill_task.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/work/elements.h"
#include "spdlog/spdlog.h"

namespace gammad {

FillTask::FillTask(Pool& pool, FillPlan plan,
                   std::function<void(Chunk)> on_chunk,
                   std::function<void(absl::Status)> on_end)
    : pool_(pool),
      plan_(std::move(plan)),
      job_(JobFor(plan_.work)),
      on_chunk_(std::move(on_chunk)),
      on_end_(std::move(on_end)),
      limit_(job_.offset + kWindowChunks * plan_.chunk_samples),
      next_(job_.offset) {}

void FillTask::Allow(uint64_t samples) {
  limit_ += samples;
  pool_.scheduler().Wake();
}

uint64_t FillTask::Cut(Range next, const QueueLimits& limits) {
  if (next.offset >= limit_) return 0;
  uint64_t count = next.count;
  if (plan_.arrays)
    count = std::min(count, plan_.arrays->At(next.offset).count);
  if (plan_.arrays || plan_.broadcasts)
    count = std::min<uint64_t>(count, kMaxElements / EffortOf(job_));
  if (!plan_.ring) return std::min(count, plan_.chunk_samples);
  const RingLayout& ring = plan_.ring->layout();
  if (ring.memory == Memory::kHost)
    count =
        std::min<uint64_t>(count, limits.fill_bytes / SampleBytes(plan_.work));
  if (plan_.model)
    count = std::min(count, plan_.model->slices.Cut(next, limits));
  return std::min(
      {count, SamplesWorth(limits.slice_blocks * kBlockSize, EffortOf(job_)),
       ring.slot_samples -
           (next.offset - ring.work.offset) % ring.slot_samples});
}

absl::Status FillTask::ImportArrays(Range slice, Queue& queue) const {
  if (!plan_.arrays && !plan_.broadcasts) return absl::OkStatus();
  const OperandArrays arrays =
      plan_.arrays ? plan_.arrays->At(slice.offset) : OperandArrays{};
  const size_t count = slice.count * plan_.work.elements();
  // The client's memory may be unaligned, or changing, so it is the copy that
  // is checked.
  cpu::Arrays copies = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!plan_.work.operands[k].is_array()) continue;
    const std::span<double> copy = queue.elements(k).first(count);
    copies[k] = copy.data();
    if (arrays.data[k] != nullptr) {
      std::memcpy(copy.data(), arrays.data[k], copy.size_bytes());
    } else {
      plan_.broadcasts->Expand(k, slice.offset, plan_.work.elements(), copy);
    }
  }
  GAMMAD_RETURN_IF_ERROR(ValidateElements(plan_.work, copies, slice.count,
                                          slice.offset - job_.offset));
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (copies[k] != nullptr)
      ResolveElements(plan_.work.operands[k], queue.elements(k).first(count));
  }
  return absl::OkStatus();
}

absl::Status FillTask::Run(Range slice, Device& device, Queue& queue) {
  if (const absl::Status refusal = ImportArrays(slice, queue); !refusal.ok()) {
    Deliver(slice, refusal);
    return absl::OkStatus();
  }
  return Fill(slice, SliceOf(job_, slice.offset, slice.count), device, queue);
}

Turns FillTask::Begin(Range slice, Device& device, Queue& queue) {
  if (!plan_.model) return nullptr;
  return plan_.model->slices.Begin(
      slice, queue,
      [=, this, &device, &queue](const absl::StatusOr<KernelJob>& job) {
        if (job.ok()) return Fill(slice, *job, device, queue);
        Deliver(slice, job.status());
        return absl::OkStatus();
      });
}

absl::Status FillTask::Fill(Range slice, const KernelJob& job, Device& device,
                            Queue& queue) {
  Destination to = {Memory::kHost, nullptr};
  if (plan_.ring) {
    to = plan_.ring->SlotFor(slice.offset, device);
  } else {
    GAMMAD_ASSIGN_OR_RETURN(to.buffer, pool_.buffers().Take(device));
  }
  absl::Status status = queue.Fill(job, to);
  if (status.ok()) {
    Deliver(slice, Chunk{slice, &device.info(),
                         plan_.ring ? nullptr : std::move(to.buffer)});
  } else if (absl::IsPermissionDenied(status)) {
    spdlog::warn(
        "{}: a client wrote to its ring, or the device made a rare error",
        device.info().id);
    Deliver(slice, absl::DataLossError(status.message()));
    return absl::OkStatus();
  } else if (plan_.ring && to.memory == Memory::kHost) {
    // The device might yet write this slot, after another had filled it and the
    // client had it. The client resumes on a new ring.
    pool_.scheduler().Cancel(
        this, absl::UnavailableError(absl::StrCat(
                  device.info().id, " failed while filling the ring")));
  }
  return status;
}

Buffer FillTask::Lend(Buffer buffer, uint64_t samples) {
  ++lent_;
  std::byte* const data = buffer.get();
  return {data, [weak = weak_from_this(), buffer = std::move(buffer),
                 charge = plan_.charges[turns_++ % plan_.charges.size()],
                 samples](void*) mutable {
            buffer.reset();
            charge.reset();
            if (const auto task = weak.lock()) task->TakeBack(samples);
          }};
}

// Chunks that wait for a slow socket only go cold in the caches. So the window
// narrows while they queue, and widens again when the socket has run dry.
void FillTask::TakeBack(uint64_t samples) {
  constexpr int kEnoughLent = 3;
  absl::ReleasableMutexLock lock(&mutex_);
  const int lent = --lent_;
  if (lent >= kEnoughLent) {
    withheld_ += samples;
    return;
  }
  const uint64_t more =
      lent == 0 ? std::min(withheld_, plan_.chunk_samples) : 0;
  withheld_ -= more;
  lock.Release();
  Allow(samples + more);
}

// A refusal waits its turn too, so that it names the first bad element.
void FillTask::Deliver(Range slice, absl::StatusOr<Chunk> chunk) {
  absl::ReleasableMutexLock adding(&mutex_);
  waiting_.emplace(slice.offset, std::pair(slice, std::move(chunk)));
  // While one chunk is being passed on, no other is at next_.
  auto turn = waiting_.extract(next_);
  adding.Release();
  while (turn) {
    const uint64_t end = turn.mapped().first.end();
    PassOn(std::move(turn.mapped().second));
    const absl::MutexLock lock(&mutex_);
    next_ = end;
    turn = waiting_.extract(next_);
  }
}

void FillTask::PassOn(absl::StatusOr<Chunk> chunk) {
  if (refused_) return;
  refused_ = !chunk.ok();
  if (refused_) return pool_.scheduler().Cancel(this, chunk.status());
  if (chunk->data)
    chunk->data = Lend(std::move(chunk->data), chunk->range.count);
  on_chunk_(*std::move(chunk));
}

}  // namespace gammad
