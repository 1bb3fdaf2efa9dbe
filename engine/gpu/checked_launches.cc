#include "engine/gpu/checked_launches.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "engine/checks/spot_check.h"
#include "engine/gpu/launch.h"
#include "kernels/cpu/kernel.h"
#include "kernels/summaries/subtrees.h"

namespace gammad {

KernelJob BlockOf(const KernelJob& job, uint64_t i) {
  const Window window = WindowOf(job, FirstBlock(job) + i);
  return SliceOf(job, window.base + window.begin, window.end - window.begin);
}

uint64_t CheckedPieces(const KernelJob& job) {
  return job.width == 0
             ? BlockCount(job)
             : (job.count - 1) / SamplesWorth(kBlockSize, job.width) + 1;
}

namespace {

KernelJob CheckedPiece(const KernelJob& job, uint64_t i) {
  if (job.width == 0) return BlockOf(job, i);
  const uint64_t rows = SamplesWorth(kBlockSize, job.width);
  return SliceOf(job, job.offset + i * rows,
                 std::min(rows, job.count - i * rows));
}

}  // namespace

absl::StatusOr<MomentSums> CheckedLaunches::Reduce(const KernelJob& job,
                                                   Checked checked) {
  const KernelId reduce = {job.distribution, Kernel::kReduce};
  auto* nodes = reinterpret_cast<MomentSums*>(resources_.leaves.get());
  auto* merged = reinterpret_cast<MomentSums*>(resources_.parents.get());
  GAMMAD_RETURN_IF_ERROR(kernels_.SendOperands(job));
  GAMMAD_RETURN_IF_ERROR(kernels_.Reduce(job, nodes));
  for (auto count = static_cast<uint32_t>(BlockCount(job)); count > 1;
       std::swap(nodes, merged)) {
    const uint32_t width = std::min(count, kMergeWidth);
    const bool fetch = checked && count == BlockCount(job);
    const uint64_t group = checked.value_or(0) / width;
    // The merge overwrites the leaves.
    if (fetch) {
      GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(
          host_.leaves, nodes + group * width, width * sizeof(MomentSums)));
    }
    GAMMAD_RETURN_IF_ERROR(kernels_.Merge(nodes, count, width, merged));
    if (fetch) {
      GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(&host_.parent, merged + group,
                                                sizeof(MomentSums)));
    }
    count /= width;
  }
  GAMMAD_RETURN_IF_ERROR(
      stream_.CopyToHost(&host_.root, nodes, sizeof(MomentSums)));
  GAMMAD_RETURN_IF_ERROR(WaitAsBefore(reduce, job));
  if (host_.root.count != job.count || (checked && !LeafMatches(job, *checked)))
    return Differs(reduce);
  return host_.root;
}

absl::StatusOr<std::vector<uint32_t>> CheckedLaunches::Histogram(
    const KernelJob& job, const Binning& binning, Checked checked) {
  const KernelId id = {job.distribution, Kernel::kHistogram};
  const size_t places = binning.edge_count + 1;
  const size_t bytes = (checked ? 2 : 1) * places * sizeof(uint32_t);
  SmallArrays* const device = resources_.on_device();
  host_.binning = binning;
  host_.binning.checked_block = checked ? FirstBlock(job) + *checked + 1 : 0;
  GAMMAD_RETURN_IF_ERROR(
      stream_.CopyToDevice(&device->binning, &host_.binning, sizeof(Binning)));
  GAMMAD_RETURN_IF_ERROR(stream_.Zero(device->counts, bytes));
  GAMMAD_RETURN_IF_ERROR(kernels_.SendOperands(job));
  GAMMAD_RETURN_IF_ERROR(kernels_.Histogram(job));
  GAMMAD_RETURN_IF_ERROR(
      stream_.CopyToHost(host_.counts, device->counts, bytes));
  GAMMAD_RETURN_IF_ERROR(WaitAsBefore(id, job));

  if (checked) {
    std::vector<uint32_t> expected(places);
    cpu::Histogram(BlockOf(job, *checked), binning, expected.data());
    if (!std::equal(expected.begin(), expected.end(), host_.counts + places))
      return Differs(id);
  }
  std::vector<uint32_t> counts(host_.counts, host_.counts + places);
  if (std::accumulate(counts.begin(), counts.end(), uint64_t{0}) != job.count) {
    return Differs(id);
  }
  return counts;
}

absl::StatusOr<SlotTotals> CheckedLaunches::Tally(const KernelJob& job,
                                                  const TallyPlan& plan,
                                                  Checked checked) {
  absl::StatusOr<SlotTotals> totals = TallyUnchecked(job, plan);
  if (totals.ok() && checked)
    GAMMAD_RETURN_IF_ERROR(CheckTally(job, plan, *checked));
  return totals;
}

// It has a launch of its own, since the slots do not tell blocks apart.
absl::Status CheckedLaunches::CheckTally(const KernelJob& job,
                                         const TallyPlan& plan,
                                         uint64_t checked) {
  const KernelJob block = BlockOf(job, checked);
  GAMMAD_ASSIGN_OR_RETURN(const SlotTotals made, TallyUnchecked(block, plan));
  return made == cpu::Tally(block, plan)
             ? absl::OkStatus()
             : Differs({job.distribution, Kernel::kTally});
}

absl::Status CheckedLaunches::Repeat(const GoodCheck& check) {
  KernelJob job = check.job;
  const std::vector<double> row(job.width, check.operands[0]);
  if (job.shared_row != 0) job.shared_row = std::bit_cast<uint64_t>(row.data());
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (StrideOf(job, k) != 0)
      std::ranges::fill(host_.operands[k], check.operands[k]);
  }
  switch (check.id.kernel) {
    case Kernel::kReduce:
      return Reduce(job, check.block).status();
    case Kernel::kHistogram:
      return Histogram(job, *check.binning, check.block).status();
    case Kernel::kTally:
      return CheckTally(job, *check.plan, check.block);
    default:
      break;
  }
  const KernelJob block = CheckedPiece(job, check.block);
  GAMMAD_RETURN_IF_ERROR(kernels_.SendOperands(job));
  GAMMAD_RETURN_IF_ERROR(RemakeBlock(check.id, job, block));
  return BlockMatches(block, block.offset - job.offset, host_.block)
             ? absl::OkStatus()
             : Differs(check.id);
}

absl::StatusOr<SlotTotals> CheckedLaunches::TallyUnchecked(
    const KernelJob& job, const TallyPlan& plan) {
  SmallArrays* const device = resources_.on_device();
  const uint32_t count = SlotCount(plan);
  if (resources_.slot_room < count) {
    GAMMAD_ASSIGN_OR_RETURN(
        resources_.slots,
        resources_.context->Allocate(
            Memory::kDevice, count * (sizeof(SlotWords) + sizeof(ListedSlot))));
    resources_.slot_room = count;
  }
  auto* const slots = reinterpret_cast<SlotWords*>(resources_.slots.get());
  auto* const list = reinterpret_cast<ListedSlot*>(slots + count);
  const size_t bytes =
      offsetof(TallyPlan, windows) + plan.count * sizeof(KeyWindow);
  std::memcpy(&host_.plan, &plan, bytes);
  GAMMAD_RETURN_IF_ERROR(
      stream_.CopyToDevice(&device->plan, &host_.plan, bytes));
  GAMMAD_RETURN_IF_ERROR(kernels_.SendOperands(job));
  GAMMAD_RETURN_IF_ERROR(kernels_.Tally(job, count, slots, list));
  GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(
      &host_.listed_slots, &device->listed_slots, sizeof(uint32_t)));
  GAMMAD_RETURN_IF_ERROR(WaitAsBefore({job.distribution, Kernel::kTally}, job));
  return FetchSlots({list, std::min(host_.listed_slots, count)});
}

absl::StatusOr<SlotTotals> CheckedLaunches::FetchSlots(
    std::span<const ListedSlot> on_device) {
  SlotTotals totals;
  while (totals.size() < on_device.size()) {
    const size_t count = std::min(on_device.size() - totals.size(),
                                  std::size(host_.block) / sizeof(ListedSlot));
    GAMMAD_RETURN_IF_ERROR(FetchBlock(on_device.data() + totals.size(),
                                      count * sizeof(ListedSlot)));
    for (size_t i = 0; i < count; ++i) {
      const auto [slot, words] = ReadElement<ListedSlot>(host_.block, i);
      const auto& sum = words.sum;
      totals.push_back(
          {slot, words.count,
           absl::MakeUint128(sum[2], uint64_t{sum[1]} << 32 | sum[0])});
    }
  }
  std::ranges::sort(totals, {}, &SlotTotal::slot);
  return totals;
}

bool CheckedLaunches::BlockMatches(const KernelJob& block, uint64_t skipped,
                                   const std::byte* made) const {
  std::vector<std::byte> expected(BytesOf(block));
  cpu::Fill(block, expected.data(),
            QueueKernels::ArraysIn(&host_, block, skipped));
  return std::memcmp(expected.data(), made, expected.size()) == 0;
}

absl::Status CheckedLaunches::Fill(const KernelJob& job, const Destination& to,
                                   Checked checked) {
  const bool staged = to.memory == Memory::kHost;
  GAMMAD_RETURN_IF_ERROR(kernels_.SendOperands(job));
  resources_.destination = to.buffer;
  GAMMAD_RETURN_IF_ERROR(kernels_.Fill(
      job, 0, staged ? resources_.staging.get() : to.buffer.get()));
  const KernelId id = QueueKernels::FillKernelOf(job);
  GAMMAD_RETURN_IF_ERROR(staged ? BringToHost(job, to.buffer.get())
                                : WaitAsBefore(id, job));
  if (checked) {
    const KernelJob block = CheckedPiece(job, *checked);
    const uint64_t skipped = block.offset - job.offset;
    const std::byte* made = to.buffer.get() + skipped * SampleBytes(job);
    if (!staged) GAMMAD_RETURN_IF_ERROR(FetchBlock(made, BytesOf(block)));
    const bool matched =
        BlockMatches(block, skipped, staged ? made : host_.block);
    // Device memory cannot be shared read-only, and no client may get a
    // device quarantined. So the block is made again where none can write.
    if (!matched && !staged) {
      GAMMAD_RETURN_IF_ERROR(RemakeBlock(id, job, block));
      if (BlockMatches(block, skipped, host_.block)) {
        resources_.destination.reset();
        return absl::PermissionDeniedError(
            "samples changed in device memory before they were handed over");
      }
    }
    if (!matched) return Differs(id);
  }
  resources_.destination.reset();
  return absl::OkStatus();
}

// By the same warps as before, and past the first stride if it was, so that a
// fault of either shows again.
absl::Status CheckedLaunches::RemakeBlock(KernelId id, const KernelJob& job,
                                          const KernelJob& block) {
  GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(id));
  const uint64_t stride = std::max<uint64_t>(grid.stride() / ValuesOf(job), 1);
  const uint64_t earlier = (block.offset - job.offset) / stride;
  const uint64_t from = job.offset + (earlier == 0 ? 0 : earlier - 1) * stride;
  std::byte* const staging = resources_.staging.get();
  GAMMAD_RETURN_IF_ERROR(
      kernels_.Fill(SliceOf(job, from, block.offset + block.count - from),
                    from - job.offset, staging));
  return FetchBlock(staging + (block.offset - from) * SampleBytes(job),
                    BytesOf(block));
}

absl::Status CheckedLaunches::FetchBlock(const void* from, size_t bytes) {
  GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(host_.block, from, bytes));
  return Wait();
}

// To time a copy, the host must first wait for its kernel. So it does that
// now and then, and counts the large copies between at the same rate.
absl::Status CheckedLaunches::BringToHost(const KernelJob& job, void* to) {
  constexpr uint32_t kTimedEvery = 16;
  const size_t bytes = BytesOf(job);
  const bool large = bytes >= 256 << 10;
  const bool timed = large && large_copies_++ % kTimedEvery == 0;
  if (timed) GAMMAD_RETURN_IF_ERROR(Wait());
  const Stopwatch waiting;
  GAMMAD_RETURN_IF_ERROR(
      stream_.CopyToHost(to, resources_.staging.get(), bytes));
  GAMMAD_RETURN_IF_ERROR(
      timed ? Wait() : WaitAsBefore(QueueKernels::FillKernelOf(job), job));
  const absl::Duration waited = waiting.Elapsed();
  if (timed) time_for_a_megabyte_ = waited * 1e6 / bytes;
  if (large) copy_time_ += std::min(waited, time_for_a_megabyte_ * bytes / 1e6);
  return absl::OkStatus();
}

// The leaf against the CPU's, and its group's parent against their merge.
bool CheckedLaunches::LeafMatches(const KernelJob& job, uint64_t leaf) {
  const MomentSums expected = cpu::Reduce(BlockOf(job, leaf));
  if (BlockCount(job) == 1) return SameBits(expected, host_.root);
  const size_t width = std::min<size_t>(BlockCount(job), kMergeWidth);
  return SameBits(expected, host_.leaves[leaf % width]) &&
         SameBits(cpu::MergeAll({host_.leaves, width}), host_.parent);
}

absl::Status CheckedLaunches::Wait() { return Await(stream_, hang_timeout_); }

// A long request is many equal launches, and each tells how long the next
// will take. That spares the host most of its polling.
absl::Status CheckedLaunches::WaitAsBefore(KernelId id, const KernelJob& job) {
  const bool alike = last_.kernel == id.index() && last_.count == job.count;
  const Stopwatch waiting;
  absl::Status status =
      Await(stream_, hang_timeout_, alike ? last_.wait : absl::ZeroDuration());
  last_ = {id.index(), job.count, waiting.Elapsed()};
  return status;
}

}  // namespace gammad
