#include "engine/gpu/gpu_queue.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "engine/gpu/launch.h"
#include "engine/gpu/queue_columns.h"
#include "engine/gpu/queue_kernels.h"
#include "kernels/cpu/kernel.h"
#include "kernels/summaries/subtrees.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// The part of a job that lies in its block number `i`.
KernelJob BlockOf(const KernelJob& job, uint64_t i) {
  const Window window = WindowOf(job, FirstBlock(job) + i);
  return SliceOf(job, window.base + window.begin, window.end - window.begin);
}

// The pieces of which a fill's check recomputes one: blocks, or about as many
// values in whole rows.
uint64_t CheckedPieces(const KernelJob& job) {
  return job.width == 0
             ? BlockCount(job)
             : (job.count - 1) / SamplesWorth(kBlockSize, job.width) + 1;
}

KernelJob CheckedPiece(const KernelJob& job, uint64_t i) {
  if (job.width == 0) return BlockOf(job, i);
  const uint64_t rows = SamplesWorth(kBlockSize, job.width);
  return SliceOf(job, job.offset + i * rows,
                 std::min(rows, job.count - i * rows));
}

// A model's results cannot be made again quickly. So the kernels that summarize
// them are checked on a block of the distribution that stands in.
KernelJob StandInFor(const KernelJob& job, uint64_t block) {
  KernelJob stand_in = BlockOf(job, block);
  stand_in.stored = 0;
  return stand_in;
}

class GpuQueue final : public Queue {
 public:
  GpuQueue(std::unique_ptr<QueueResources> resources, SharedByQueues& shared)
      : resources_(std::move(resources)),
        stream_(*resources_->stream),
        host_(*resources_->on_host()),
        shared_(shared) {}
  ~GpuQueue() override { shared_.hung.Add(std::move(resources_)); }

  QueueLimits limits() const override { return resources_->limits; }
  std::span<double> elements(size_t operand) override {
    return host_.operands[operand];
  }
  QueueCounters TakeCounters() override { return std::exchange(counters_, {}); }
  void StartChecking() override {
    checking_ = true;
    shared_.checks.Restart();
    shared_.good_checks.Clear();
  }

  absl::StatusOr<bool> Recheck() override {
    for (auto next = unchecked_.begin(); next != unchecked_.end();) {
      const auto kernel = next++;
      if (kernel->second.Elapsed() < SpotChecks::kInterval) continue;
      const auto check = shared_.good_checks.Latest(kernel->first);
      unchecked_.erase(kernel);
      if (check) GAMMAD_RETURN_IF_ERROR(Dated(check->id, Repeat(*check)));
    }
    return columns_.Trim() || !unchecked_.empty();
  }

  absl::StatusOr<uint64_t> Load(Module module) override {
    return kernels_.Load(module);
  }

  absl::Status Fill(const KernelJob& job, const Destination& to) override {
    GAMMAD_RETURN_IF_ERROR(kernels_.SendOperands(job));
    return Dated(QueueKernels::FillKernelOf(job), FillAndCheck(job, to));
  }

  absl::StatusOr<MomentSums> Reduce(const KernelJob& job) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    return Summarize(
        {{job.distribution, Kernel::kReduce}, job, 0},
        [&](const KernelJob& own, std::optional<uint64_t> checked) {
          return ReduceAndCheck(own, checked);
        });
  }

  absl::StatusOr<std::vector<uint32_t>> Histogram(
      const KernelJob& job, const Binning& binning) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    return Summarize(
        {{job.distribution, Kernel::kHistogram}, job, 0},
        [&](const KernelJob& own, std::optional<uint64_t> checked) {
          return CountAndCheck(own, binning, checked);
        },
        &binning);
  }

  absl::StatusOr<SlotTotals> Tally(const KernelJob& job,
                                   const SharedPlan& plan) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    return Summarize(
        {{job.distribution, Kernel::kTally}, job, 0, {}, nullptr, plan},
        [&](const KernelJob& own,
            std::optional<uint64_t> checked) -> absl::StatusOr<SlotTotals> {
          absl::StatusOr<SlotTotals> totals = TallyUnchecked(own, *plan);
          if (totals.ok() && checked)
            GAMMAD_RETURN_IF_ERROR(CheckTally(own, *plan, *checked));
          return totals;
        });
  }

  absl::StatusOr<Buffer> LendColumns(size_t bytes,
                                     std::span<const Table> tables) override {
    return columns_.Lend(bytes, tables);
  }

  absl::StatusOr<StepTotals> Play(const Tape& tape, double* columns) override {
    return columns_.Play(tape, columns);
  }

  std::optional<uint64_t> PickModelCheck() override {
    return Pick({kGamma, Kernel::kSteps}, ~uint64_t{0});
  }

  absl::StatusOr<SharedBuffer> AllocateShared(size_t bytes) override {
    const size_t pages = (bytes + kSharedPageBytes - 1) / kSharedPageBytes;
    GAMMAD_ASSIGN_OR_RETURN(
        SharedBuffer shared,
        resources_->context->AllocateShared(pages * kSharedPageBytes));
    resources_->destination = shared.data;
    const absl::Status started = stream_.Zero(shared.data.get(), shared.bytes);
    GAMMAD_RETURN_IF_ERROR(Wait());
    resources_->destination.reset();
    GAMMAD_RETURN_IF_ERROR(started);
    return shared;
  }

 private:
  static absl::Status TooLarge() {
    return absl::InternalError("a job is larger than its queue allows");
  }

  // Returns make(job, the block to check if one is due).
  template <typename Make>
  std::invoke_result_t<Make, KernelJob, std::optional<uint64_t>> Summarize(
      GoodCheck check, Make make, const Binning* binning = nullptr) {
    const KernelJob job = check.job;
    const std::optional<uint64_t> checked = Pick(check.id, BlockCount(job));
    const bool stands_in = checked && job.stored != 0;
    if (stands_in) check.job = StandInFor(job, *checked);
    check.block = stands_in ? 0 : checked.value_or(0);
    auto made = make(check.job, checked ? std::optional(check.block) : checked);
    GAMMAD_RETURN_IF_ERROR(Dated(check.id, made.status()));
    if (checked && binning != nullptr)
      check.binning = std::make_shared<Binning>(*binning);
    if (checked) Remember(check, check.age);
    return stands_in ? make(job, std::nullopt) : made;
  }

  absl::StatusOr<MomentSums> ReduceAndCheck(const KernelJob& job,
                                            std::optional<uint64_t> checked) {
    const KernelId reduce = {job.distribution, Kernel::kReduce};
    auto* nodes = reinterpret_cast<MomentSums*>(resources_->leaves.get());
    auto* merged = reinterpret_cast<MomentSums*>(resources_->parents.get());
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
    if (host_.root.count != job.count ||
        (checked && !LeafMatches(job, *checked)))
      return Differs(reduce);
    return host_.root;
  }

  absl::StatusOr<std::vector<uint32_t>> CountAndCheck(
      const KernelJob& job, const Binning& binning,
      std::optional<uint64_t> checked) {
    const KernelId id = {job.distribution, Kernel::kHistogram};
    const size_t places = binning.edge_count + 1;
    const size_t bytes = (checked ? 2 : 1) * places * sizeof(uint32_t);
    SmallArrays* const device = resources_->on_device();
    host_.binning = binning;
    host_.binning.checked_block = checked ? FirstBlock(job) + *checked + 1 : 0;
    GAMMAD_RETURN_IF_ERROR(stream_.CopyToDevice(
        &device->binning, &host_.binning, sizeof(Binning)));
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
    if (std::accumulate(counts.begin(), counts.end(), uint64_t{0}) !=
        job.count) {
      return Differs(id);
    }
    return counts;
  }

  // It has a launch of its own, since the slots do not tell blocks apart.
  absl::Status CheckTally(const KernelJob& job, const TallyPlan& plan,
                          uint64_t checked) {
    const KernelJob block = BlockOf(job, checked);
    GAMMAD_ASSIGN_OR_RETURN(const SlotTotals made, TallyUnchecked(block, plan));
    return made == cpu::Tally(block, plan)
               ? absl::OkStatus()
               : Differs({job.distribution, Kernel::kTally});
  }

  std::optional<uint64_t> Pick(KernelId id, uint64_t blocks) {
    if (!checking_) return std::nullopt;
    const std::optional<uint64_t> block = shared_.checks.Pick(id, blocks);
    if (block) {
      ++counters_.checks;
      unchecked_.erase(id.index());
    } else {
      unchecked_[id.index()] = {};
    }
    return block;
  }

  void Remember(GoodCheck check, const Stopwatch& launched) {
    check.age = launched;
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (StrideOf(check.job, k) != 0) check.operands[k] = elements(k)[0];
    }
    // A row of these is valid, where one of its first value may not be.
    if (check.job.width != 0) check.operands[0] = 1.0 / check.job.width;
    shared_.good_checks.Add(check);
  }

  absl::Status Repeat(const GoodCheck& check) {
    ++counters_.checks;
    KernelJob job = check.job;
    const std::vector<double> row(job.width, check.operands[0]);
    if (job.shared_row != 0)
      job.shared_row = std::bit_cast<uint64_t>(row.data());
    for (size_t k = 0; k < kMostOperands; ++k) {
      if (StrideOf(job, k) != 0)
        std::ranges::fill(elements(k), check.operands[k]);
    }
    switch (check.id.kernel) {
      case Kernel::kReduce:
        return ReduceAndCheck(job, check.block).status();
      case Kernel::kHistogram:
        return CountAndCheck(job, *check.binning, check.block).status();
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

  // Notes on a failed check since when the kernel is in doubt. Its last good
  // check bounds that only if it fails every time now: a fault that spares some
  // blocks may be far older.
  absl::Status Dated(KernelId id, absl::Status status) {
    constexpr int kRepeats = 4;
    if (!absl::IsDataLoss(status) || !checking_) return status;
    const auto check = shared_.good_checks.Latest(id.index());
    if (!check) return status;
    for (int i = 0; i < kRepeats; ++i) {
      if (!absl::IsDataLoss(Repeat(*check))) return status;
    }
    SetSuspectSince(check->age, status);
    return status;
  }

  absl::StatusOr<SlotTotals> TallyUnchecked(const KernelJob& job,
                                            const TallyPlan& plan) {
    SmallArrays* const device = resources_->on_device();
    const uint32_t count = SlotCount(plan);
    if (resources_->slot_room < count) {
      GAMMAD_ASSIGN_OR_RETURN(
          resources_->slots,
          resources_->context->Allocate(
              Memory::kDevice,
              count * (sizeof(SlotWords) + sizeof(ListedSlot))));
      resources_->slot_room = count;
    }
    auto* const slots = reinterpret_cast<SlotWords*>(resources_->slots.get());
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
    GAMMAD_RETURN_IF_ERROR(
        WaitAsBefore({job.distribution, Kernel::kTally}, job));
    return FetchSlots({list, std::min(host_.listed_slots, count)});
  }

  absl::StatusOr<SlotTotals> FetchSlots(std::span<const ListedSlot> on_device) {
    SlotTotals totals;
    while (totals.size() < on_device.size()) {
      const size_t count =
          std::min(on_device.size() - totals.size(),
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

  bool BlockMatches(const KernelJob& block, uint64_t skipped,
                    const std::byte* made) const {
    std::vector<std::byte> expected(BytesOf(block));
    cpu::Fill(block, expected.data(),
              QueueKernels::ArraysIn(&host_, block, skipped));
    return std::memcmp(expected.data(), made, expected.size()) == 0;
  }

  absl::Status FillAndCheck(const KernelJob& job, const Destination& to) {
    const Stopwatch launched;
    const bool staged = to.memory == Memory::kHost;
    if (staged && BytesOf(job) > limits().fill_bytes) return TooLarge();
    resources_->destination = to.buffer;
    GAMMAD_RETURN_IF_ERROR(kernels_.Fill(
        job, 0, staged ? resources_->staging.get() : to.buffer.get()));
    const KernelId id = QueueKernels::FillKernelOf(job);
    GAMMAD_RETURN_IF_ERROR(staged ? BringToHost(job, to.buffer.get())
                                  : WaitAsBefore(id, job));
    if (const std::optional<uint64_t> checked =
            job.stored != 0 ? std::nullopt : Pick(id, CheckedPieces(job))) {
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
          resources_->destination.reset();
          return absl::PermissionDeniedError(
              "samples changed in device memory before they were handed over");
        }
      }
      if (!matched) return Differs(id);
      Remember({id, job, *checked}, launched);
    }
    resources_->destination.reset();
    return absl::OkStatus();
  }

  // By the same warps as before, and past the first stride if it was, so that a
  // fault of either shows again.
  absl::Status RemakeBlock(KernelId id, const KernelJob& job,
                           const KernelJob& block) {
    GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(id));
    const uint64_t stride =
        std::max<uint64_t>(grid.stride() / ValuesOf(job), 1);
    const uint64_t earlier = (block.offset - job.offset) / stride;
    const uint64_t from =
        job.offset + (earlier == 0 ? 0 : earlier - 1) * stride;
    std::byte* const staging = resources_->staging.get();
    GAMMAD_RETURN_IF_ERROR(
        kernels_.Fill(SliceOf(job, from, block.offset + block.count - from),
                      from - job.offset, staging));
    return FetchBlock(staging + (block.offset - from) * SampleBytes(job),
                      BytesOf(block));
  }

  absl::Status FetchBlock(const void* from, size_t bytes) {
    GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(host_.block, from, bytes));
    return Wait();
  }

  // To time a copy, the host must first wait for its kernel. So it does that
  // now and then, and counts the large copies between at the same rate.
  absl::Status BringToHost(const KernelJob& job, void* to) {
    constexpr uint32_t kTimedEvery = 16;
    const size_t bytes = BytesOf(job);
    const bool large = bytes >= 256 << 10;
    const bool timed = large && large_copies_++ % kTimedEvery == 0;
    if (timed) GAMMAD_RETURN_IF_ERROR(Wait());
    const Stopwatch waiting;
    GAMMAD_RETURN_IF_ERROR(
        stream_.CopyToHost(to, resources_->staging.get(), bytes));
    GAMMAD_RETURN_IF_ERROR(
        timed ? Wait() : WaitAsBefore(QueueKernels::FillKernelOf(job), job));
    const absl::Duration waited = waiting.Elapsed();
    if (timed) time_for_a_megabyte_ = waited * 1e6 / bytes;
    if (large)
      counters_.copy_time +=
          std::min(waited, time_for_a_megabyte_ * bytes / 1e6);
    return absl::OkStatus();
  }

  // The leaf against the CPU's, and its group's parent against their merge.
  bool LeafMatches(const KernelJob& job, uint64_t leaf) {
    const MomentSums expected = cpu::Reduce(BlockOf(job, leaf));
    if (BlockCount(job) == 1) return SameBits(expected, host_.root);
    const size_t width = std::min<size_t>(BlockCount(job), kMergeWidth);
    return SameBits(expected, host_.leaves[leaf % width]) &&
           SameBits(cpu::MergeAll({host_.leaves, width}), host_.parent);
  }

  absl::Status Wait() { return Await(stream_, shared_.hang_timeout); }

  // A long request is many equal launches, and each tells how long the next
  // will take. That spares the host most of its polling.
  absl::Status WaitAsBefore(KernelId id, const KernelJob& job) {
    const bool alike = last_.kernel == id.index() && last_.count == job.count;
    const Stopwatch waiting;
    absl::Status status = Await(stream_, shared_.hang_timeout,
                                alike ? last_.wait : absl::ZeroDuration());
    last_ = {id.index(), job.count, waiting.Elapsed()};
    return status;
  }

  struct LastLaunch {
    size_t kernel = 0;
    uint64_t count = 0;
    absl::Duration wait;
  };

  std::unique_ptr<QueueResources> resources_;
  CommandStream& stream_;
  SmallArrays& host_;
  SharedByQueues& shared_;
  QueueKernels kernels_{*resources_};
  QueueColumns columns_{*resources_, shared_.hang_timeout};
  bool checking_ = false;
  // The last launch of each kernel, by its index, if that had no check.
  std::map<size_t, Stopwatch> unchecked_;
  QueueCounters counters_;
  LastLaunch last_;
  uint32_t large_copies_ = 0;
  absl::Duration time_for_a_megabyte_;
};

}  // namespace

std::unique_ptr<Queue> NewGpuQueue(std::unique_ptr<QueueResources> resources,
                                   SharedByQueues& shared) {
  return std::make_unique<GpuQueue>(std::move(resources), shared);
}

}  // namespace gammad
