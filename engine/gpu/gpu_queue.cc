#include "engine/gpu/gpu_queue.h"

#include <map>
#include <optional>
#include <utility>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "engine/gpu/checked_launches.h"
#include "engine/gpu/queue_columns.h"

namespace gammad {
namespace {

// A model's results cannot be made again quickly. So the kernels that summarize
// them are checked on a block of the distribution that stands in.
KernelJob StandInFor(const KernelJob& job, uint64_t block) {
  KernelJob stand_in = BlockOf(job, block);
  stand_in.stored = 0;
  return stand_in;
}

absl::Status TooLarge() {
  return absl::InternalError("a job is larger than its queue allows");
}

// It decides which launches are checked, and dates a failure.
class GpuQueue final : public Queue {
 public:
  GpuQueue(std::unique_ptr<QueueResources> resources, SharedByQueues& shared)
      : resources_(std::move(resources)), shared_(shared) {}
  ~GpuQueue() override { shared_.hung.Add(std::move(resources_)); }

  QueueLimits limits() const override { return resources_->limits; }
  std::span<double> elements(size_t operand) override {
    return resources_->on_host()->operands[operand];
  }
  QueueCounters TakeCounters() override {
    return {launches_.TakeCopyTime(), std::exchange(checks_, 0), {}};
  }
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
    return launches_.Load(module);
  }

  absl::Status Fill(const KernelJob& job, const Destination& to) override {
    if (to.memory == Memory::kHost && BytesOf(job) > limits().fill_bytes)
      return TooLarge();
    const Stopwatch launched;
    const KernelId id = QueueKernels::FillKernelOf(job);
    const std::optional<uint64_t> checked =
        job.stored != 0 ? std::nullopt : Pick(id, CheckedPieces(job));
    GAMMAD_RETURN_IF_ERROR(Dated(id, launches_.Fill(job, to, checked)));
    if (checked) Remember({id, job, *checked}, launched);
    return absl::OkStatus();
  }

  absl::StatusOr<MomentSums> Reduce(const KernelJob& job) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    return Summarize(
        {{job.distribution, Kernel::kReduce}, job, 0},
        [&](const KernelJob& own, std::optional<uint64_t> checked) {
          return launches_.Reduce(own, checked);
        });
  }

  absl::StatusOr<std::vector<uint32_t>> Histogram(
      const KernelJob& job, const Binning& binning) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    return Summarize(
        {{job.distribution, Kernel::kHistogram}, job, 0},
        [&](const KernelJob& own, std::optional<uint64_t> checked) {
          return launches_.Histogram(own, binning, checked);
        },
        &binning);
  }

  absl::StatusOr<SlotTotals> Tally(const KernelJob& job,
                                   const SharedPlan& plan) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    return Summarize(
        {{job.distribution, Kernel::kTally}, job, 0, {}, nullptr, plan},
        [&](const KernelJob& own, std::optional<uint64_t> checked) {
          return launches_.Tally(own, *plan, checked);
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
    const absl::Status started =
        resources_->stream->Zero(shared.data.get(), shared.bytes);
    GAMMAD_RETURN_IF_ERROR(launches_.Wait());
    resources_->destination.reset();
    GAMMAD_RETURN_IF_ERROR(started);
    return shared;
  }

 private:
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

  std::optional<uint64_t> Pick(KernelId id, uint64_t blocks) {
    if (!checking_) return std::nullopt;
    const std::optional<uint64_t> block = shared_.checks.Pick(id, blocks);
    if (block) {
      ++checks_;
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
    ++checks_;
    return launches_.Repeat(check);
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

  std::unique_ptr<QueueResources> resources_;
  SharedByQueues& shared_;
  CheckedLaunches launches_{*resources_, shared_.hang_timeout};
  QueueColumns columns_{*resources_, shared_.hang_timeout};
  bool checking_ = false;
  // The last launch of each kernel, by its index, if that had no check.
  std::map<size_t, Stopwatch> unchecked_;
  uint64_t checks_ = 0;
};

}  // namespace

std::unique_ptr<Queue> NewGpuQueue(std::unique_ptr<QueueResources> resources,
                                   SharedByQueues& shared) {
  return std::make_unique<GpuQueue>(std::move(resources), shared);
}

}  // namespace gammad
