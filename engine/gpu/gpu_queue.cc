#include "engine/gpu/gpu_queue.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "engine/gpu/launch.h"
#include "kernels/cpu/kernel.h"
#include "kernels/spec.h"
#include "kernels/tree.h"

namespace gammad {
namespace {

// The part of a job that lies in its block number `i`.
KernelJob BlockOf(const KernelJob& job, uint64_t i) {
  const Window window = WindowOf(job, FirstBlock(job) + i);
  return SliceOf(job, window.base + window.begin, window.end - window.begin);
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
  }

  absl::StatusOr<uint64_t> Load(Module module) override {
    GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(SamplerOf(module)));
    return grid.stride();
  }

  absl::Status Fill(const KernelJob& job, const Destination& to) override {
    if (job.arrays != 0) GAMMAD_RETURN_IF_ERROR(SendOperands(job));
    return FillAndCheck(job, to);
  }

  absl::StatusOr<Summary> Reduce(const KernelJob& job) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    const KernelId reduce = {job.distribution, Kernel::kReduce};
    const KernelId merge = {job.distribution, Kernel::kMerge};
    const std::optional<uint64_t> checked = Pick(reduce, job);
    auto* nodes = reinterpret_cast<Summary*>(resources_->leaves.get());
    auto* merged = reinterpret_cast<Summary*>(resources_->parents.get());
    GAMMAD_RETURN_IF_ERROR(stream_.Load(merge).status());
    GAMMAD_RETURN_IF_ERROR(LaunchOver(reduce, job, static_cast<void*>(nodes)));
    for (auto count = static_cast<uint32_t>(BlockCount(job)); count > 1;
         std::swap(nodes, merged)) {
      const uint32_t width = std::min(count, kMergeWidth);
      const bool fetch = checked && count == BlockCount(job);
      const uint64_t group = checked.value_or(0) / width;
      // The merge overwrites the leaves.
      if (fetch) {
        GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(
            host_.leaves, nodes + group * width, width * sizeof(Summary)));
      }
      GAMMAD_RETURN_IF_ERROR(Launch(merge, count / width,
                                    static_cast<void*>(nodes), width,
                                    static_cast<void*>(merged)));
      if (fetch) {
        GAMMAD_RETURN_IF_ERROR(
            stream_.CopyToHost(&host_.parent, merged + group, sizeof(Summary)));
      }
      count /= width;
    }
    GAMMAD_RETURN_IF_ERROR(
        stream_.CopyToHost(&host_.root, nodes, sizeof(Summary)));
    GAMMAD_RETURN_IF_ERROR(Wait());
    if (host_.root.count != job.count)
      return shared_.checks.Record(reduce, false);
    if (checked)
      GAMMAD_RETURN_IF_ERROR(
          shared_.checks.Record(reduce, LeafMatches(job, *checked)));
    return host_.root;
  }

  absl::StatusOr<std::vector<uint32_t>> Histogram(
      const KernelJob& job, const Binning& binning) override {
    if (BlockCount(job) > limits().slice_blocks) return TooLarge();
    const KernelId id = {job.distribution, Kernel::kHistogram};
    const std::optional<uint64_t> checked = Pick(id, job);
    const size_t places = binning.edge_count + 1;
    const size_t bytes = (checked ? 2 : 1) * places * sizeof(uint32_t);
    SmallArrays* const device = resources_->on_device();
    host_.binning = binning;
    host_.binning.checked_block = checked ? FirstBlock(job) + *checked + 1 : 0;
    GAMMAD_RETURN_IF_ERROR(stream_.CopyToDevice(
        &device->binning, &host_.binning, sizeof(Binning)));
    GAMMAD_RETURN_IF_ERROR(stream_.Zero(device->counts, bytes));
    GAMMAD_RETURN_IF_ERROR(LaunchOver(id, job,
                                      static_cast<void*>(&device->binning),
                                      static_cast<void*>(device->counts)));
    GAMMAD_RETURN_IF_ERROR(
        stream_.CopyToHost(host_.counts, device->counts, bytes));
    GAMMAD_RETURN_IF_ERROR(Wait());

    if (checked) {
      std::vector<uint32_t> expected(places);
      cpu::Histogram(BlockOf(job, *checked), binning, expected.data());
      GAMMAD_RETURN_IF_ERROR(shared_.checks.Record(
          id,
          std::equal(expected.begin(), expected.end(), host_.counts + places)));
    }
    std::vector<uint32_t> counts(host_.counts, host_.counts + places);
    if (std::accumulate(counts.begin(), counts.end(), uint64_t{0}) !=
        job.count) {
      return shared_.checks.Record(id, false);
    }
    return counts;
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

  std::optional<uint64_t> Pick(KernelId id, const KernelJob& job) {
    const auto block =
        checking_ ? shared_.checks.Pick(id, BlockCount(job)) : std::nullopt;
    if (block) ++counters_.checks;
    return block;
  }

  static KernelId FillKernelOf(const KernelJob& job) {
    return SamplerOf({job.distribution, FillOperationOf(job)});
  }

  // The kernel reads a scalar as an array of one element.
  absl::Status SendOperands(const KernelJob& job) {
    for (size_t k = 0; k < InfoOf(job.distribution).parameters().size(); ++k) {
      const bool is_array = StrideOf(job, k) != 0;
      if (!is_array) host_.operands[k][0] = job.scalars[k];
      GAMMAD_RETURN_IF_ERROR(stream_.CopyToDevice(
          resources_->on_device()->operands[k], host_.operands[k],
          (is_array ? job.count : 1) * sizeof(double)));
    }
    return absl::OkStatus();
  }

  // The operands on one side, from `skipped` elements into the arrays. Those
  // that no distribution has are never read.
  static cpu::Arrays ArraysIn(const SmallArrays* side, const KernelJob& job,
                              uint64_t skipped) {
    cpu::Arrays arrays;
    for (uint32_t k = 0; k < kMostOperands; ++k)
      arrays[k] =
          side->operands[k % kMostOperands] + skipped * StrideOf(job, k);
    return arrays;
  }

  absl::Status LaunchFill(const KernelJob& job, uint64_t skipped, void* out) {
    if (job.arrays == 0) return LaunchOver(FillKernelOf(job), job, out);
    const auto [a, b, c, d] = ArraysIn(resources_->on_device(), job, skipped);
    return LaunchOver(FillKernelOf(job), job, a, b, c, d, out);
  }

  bool BlockMatches(const KernelJob& block, uint64_t skipped,
                    const std::byte* made) const {
    alignas(double) std::byte expected[sizeof(host_.block)];
    cpu::Fill(block, expected, ArraysIn(&host_, block, skipped));
    return std::memcmp(expected, made, BytesOf(block)) == 0;
  }

  absl::Status FillAndCheck(const KernelJob& job, const Destination& to) {
    const bool staged = to.memory == Memory::kHost;
    if (staged && BytesOf(job) > limits().fill_bytes) return TooLarge();
    resources_->destination = to.buffer;
    GAMMAD_RETURN_IF_ERROR(LaunchFill(
        job, 0, staged ? resources_->staging.get() : to.buffer.get()));
    GAMMAD_RETURN_IF_ERROR(staged ? BringToHost(to.buffer.get(), BytesOf(job))
                                  : Wait());
    const KernelId id = FillKernelOf(job);
    if (const std::optional<uint64_t> checked = Pick(id, job)) {
      const KernelJob block = BlockOf(job, *checked);
      const uint64_t skipped = block.offset - job.offset;
      const std::byte* made = to.buffer.get() + skipped * SizeOf(job.dtype);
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
      GAMMAD_RETURN_IF_ERROR(shared_.checks.Record(id, matched));
    }
    resources_->destination.reset();
    return absl::OkStatus();
  }

  // By the same warps as before, and past the first stride if it was, so that a
  // fault of either shows again.
  absl::Status RemakeBlock(KernelId id, const KernelJob& job,
                           const KernelJob& block) {
    GAMMAD_ASSIGN_OR_RETURN(const Grid grid, stream_.Load(id));
    const uint64_t earlier = (block.offset - job.offset) / grid.stride();
    const uint64_t from =
        job.offset + (earlier == 0 ? 0 : earlier - 1) * grid.stride();
    std::byte* const staging = resources_->staging.get();
    GAMMAD_RETURN_IF_ERROR(
        LaunchFill(SliceOf(job, from, block.offset + block.count - from),
                   from - job.offset, staging));
    return FetchBlock(staging + (block.offset - from) * SizeOf(job.dtype),
                      BytesOf(block));
  }

  absl::Status FetchBlock(const void* from, size_t bytes) {
    GAMMAD_RETURN_IF_ERROR(stream_.CopyToHost(host_.block, from, bytes));
    return Wait();
  }

  // A copy that is worth timing waits for its kernel first.
  absl::Status BringToHost(void* to, size_t bytes) {
    const bool timed = bytes >= 256 << 10;
    if (timed) GAMMAD_RETURN_IF_ERROR(Wait());
    const Stopwatch copying;
    GAMMAD_RETURN_IF_ERROR(
        stream_.CopyToHost(to, resources_->staging.get(), bytes));
    GAMMAD_RETURN_IF_ERROR(Wait());
    if (timed) counters_.copy_time += copying.Elapsed();
    return absl::OkStatus();
  }

  // The leaf against the CPU's, and its group's parent against their merge.
  bool LeafMatches(const KernelJob& job, uint64_t leaf) {
    const Summary expected = cpu::Reduce(BlockOf(job, leaf));
    if (BlockCount(job) == 1) return SameBits(expected, host_.root);
    const size_t width = std::min<size_t>(BlockCount(job), kMergeWidth);
    return SameBits(expected, host_.leaves[leaf % width]) &&
           SameBits(cpu::MergeAll({host_.leaves, width}), host_.parent);
  }

  template <typename... Arguments>
  absl::Status Launch(KernelId id, uint32_t groups,
                      const Arguments&... arguments) {
    return stream_.Launch(std::nullopt, id, groups,
                          std::array{KernelArgument(arguments)...});
  }

  template <typename... Arguments>
  absl::Status LaunchOver(KernelId id, const KernelJob& job,
                          const Arguments&... arguments) {
    return gammad::LaunchOver(stream_, std::nullopt, id, job, arguments...);
  }

  absl::Status Wait() { return Await(stream_, shared_.hang_timeout); }

  std::unique_ptr<QueueResources> resources_;
  CommandStream& stream_;
  SmallArrays& host_;
  SharedByQueues& shared_;
  bool checking_ = false;
  QueueCounters counters_;
};

}  // namespace

std::unique_ptr<Queue> NewGpuQueue(std::unique_ptr<QueueResources> resources,
                                   SharedByQueues& shared) {
  return std::make_unique<GpuQueue>(std::move(resources), shared);
}

}  // namespace gammad
