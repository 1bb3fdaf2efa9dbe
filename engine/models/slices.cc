#include "engine/models/slices.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/cpu/cpu_device.h"
#include "engine/in_process/cpu.h"
#include "engine/models/run.h"

namespace gammad {
namespace {

// A CPU's slice has several columns, whose results stay in its cache.
constexpr uint64_t kMostCpuValues = 1 << 16;
constexpr uint64_t kMostCpuBytes = 16 << 20;
constexpr uint64_t kMostGpuBytes = 128 << 20;

uint64_t Blocks(uint64_t count) {
  return (count + kBlockSize - 1) / kBlockSize;
}

uint64_t CpuSlice(const Work& work) {
  return std::max<uint64_t>(
      std::min(SamplesWorth(1 << 18, EffortOf(work)),
               SamplesWorth(kMostCpuValues, work.values())),
      kBlockSize);
}

// The slice runs first. A run on the CPU may follow, to explain a failure or to
// check the device.
class Slice {
 public:
  Slice(const Work& work, Queue& queue, uint64_t most_bytes, UseResults use)
      : work_(work),
        queue_(queue),
        run_(work, queue, most_bytes),
        use_(std::move(use)) {}

  absl::StatusOr<bool> Turn() {
    if (!again_) {
      if (!std::exchange(prepared_, true)) GAMMAD_RETURN_IF_ERROR(Prepare());
      GAMMAD_ASSIGN_OR_RETURN(const bool over, run_.Advance());
      if (!over) return false;
      ChooseWhatToRepeat();
    }
    if (again_) {
      GAMMAD_ASSIGN_OR_RETURN(const bool over, again_->Advance());
      if (!over) return false;
    }
    GAMMAD_RETURN_IF_ERROR(Conclude());
    return true;
  }

 private:
  // The host calls functions of numbers, and the CPU judges a GPU.
  absl::Status Prepare() const {
    for (const model::Call& call : work_.model->calls)
      GAMMAD_RETURN_IF_ERROR(PrepareCpu(call.row));
    return PrepareCpuForModels();
  }

  void ChooseWhatToRepeat() {
    if (run_.failed()) {
      repeated_ = {*run_.failed(), 1};
    } else if (const std::optional<uint64_t> pick = queue_.PickModelCheck()) {
      // Kernels go wrong most often at their two ends.
      const uint64_t count = std::min<uint64_t>(work_.count, kLaneMultiple);
      const uint64_t last = work_.count - count;
      const uint64_t places[] = {0, last, *pick / 3 % (last + 1)};
      repeated_ = {work_.offset + places[*pick % 3], count};
    } else {
      return;
    }
    cpu_ = NewCpuQueue();
    again_.emplace(work_.Over(repeated_), *cpu_, kMostCpuBytes,
                   run_.failed().has_value());
  }

  absl::Status Conclude() {
    if (run_.failed()) {
      return again_->failure().empty()
                 ? Differs()
                 : use_(absl::InvalidArgumentError(again_->failure()));
    }
    if (again_) {
      if (again_->failed()) return Differs();
      GAMMAD_ASSIGN_OR_RETURN(const auto made, run_.Fetch(repeated_));
      GAMMAD_ASSIGN_OR_RETURN(const auto expected, again_->Fetch(repeated_));
      if (made != expected) return Differs();
    }
    return use_(run_.JobOf(work_.range()));
  }

  static absl::Status Differs() {
    return absl::DataLossError("a scenario of a model differs from the CPU's");
  }

  const Work work_;
  Queue& queue_;
  ScenarioRun run_;
  const UseResults use_;
  bool prepared_ = false;
  Range repeated_ = {};
  std::unique_ptr<Queue> cpu_;
  std::optional<ScenarioRun> again_;
};

}  // namespace

ModelSlices ModelSlices::Within(uint64_t budget, const Work& work,
                                uint64_t queues, bool has_gpus) {
  const uint64_t count = std::max<uint64_t>(work.count, 1);
  const uint64_t wanted =
      std::clamp<uint64_t>(Blocks(work.offset % kBlockSize + count), 1,
                           std::max<uint64_t>(queues, 1));
  const uint32_t lanes = has_gpus ? kMostGpuLanes : MostCpuLanes(*work.model);
  const uint64_t share =
      std::min(budget / wanted, has_gpus ? kMostGpuBytes : kMostCpuBytes);
  const auto layout = [&](uint64_t slice, uint64_t bytes) {
    return ColumnLayout::For(work, std::min(slice, count), lanes, bytes,
                             has_gpus);
  };
  const ColumnLayout least = layout(CpuSlice(work), 0);
  const uint64_t tables = least.columns * sizeof(double);
  const uint64_t widest =
      layout(std::max<uint64_t>(CpuSlice(work), lanes), ~uint64_t{0}).bytes();
  const uint64_t each =
      std::max(least.bytes(), std::min(widest, share + tables));
  const uint64_t at_once = std::clamp<uint64_t>(budget / each, 1, wanted);
  return {work, at_once, each - tables, each * at_once};
}

uint64_t ModelSlices::Size(const QueueLimits& limits) const {
  uint64_t most = limits.is_gpu ? limits.lanes : CpuSlice(work);
  while (limits.is_gpu && most > kBlockSize &&
         ColumnLayout::For(work, most, limits.lanes, bytes_each, true).lanes <
             most)
    most /= 2;
  const uint64_t blocks =
      std::max<uint64_t>(Blocks(work.offset % kBlockSize + work.count), 1);
  const uint64_t rounds = (blocks - 1) / (at_once * (most / kBlockSize)) + 1;
  if (rounds > 8) return most;
  return ((blocks - 1) / (at_once * rounds) + 1) * kBlockSize;
}

uint64_t ModelSlices::Cut(Range next, const QueueLimits& limits) const {
  const uint64_t size = Size(limits);
  const uint64_t whole = size - next.offset % kBlockSize;
  // A power of two, where it is aligned, is one node of the moments' tree.
  if (next.count <= whole) return next.count;
  return std::has_single_bit(size) && work.count > 8 * at_once * size
             ? size - next.offset % size
             : whole;
}

Turns ModelSlices::Begin(Range slice, Queue& queue, UseResults use) const {
  return
      [own = std::make_shared<Slice>(work.Over(slice), queue, bytes_each,
                                     std::move(use))] { return own->Turn(); };
}

}  // namespace gammad
