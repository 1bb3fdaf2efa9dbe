#include "server/backends/gpu/gpu_queue.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <utility>

#include "absl/debugging/leak_check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/status_macros.h"
#include "kernels/gpu/geometry.h"
#include "kernels/spec.h"

namespace gammad {
namespace {

// Everything that a running command may touch.
struct Resources {
  Buffer staging;  // Samples on their way to the host.
  Buffer leaves;
  Buffer parents;
  Buffer result;  // On the host.
  Buffer destination;
  std::unique_ptr<Stream> stream;
};

class GpuQueue final : public Queue {
 public:
  GpuQueue(Resources resources, QueueLimits limits, absl::Duration hang_timeout)
      : own_(std::make_unique<Resources>(std::move(resources))),
        limits_(limits),
        hang_timeout_(hang_timeout) {}

  // Freeing what a stuck command uses would fault the device, or give its late
  // writes to the memory's next owner.
  ~GpuQueue() override {
    if (!own_->stream->Finished().value_or(false)) {
      absl::IgnoreLeak(own_.release());
    }
  }

  QueueLimits limits() const override { return limits_; }

  absl::Status Fill(const Job& job, Memory memory, const Buffer& to) override {
    const size_t bytes = job.count * SizeOf(job.dtype);
    const bool staged = memory == Memory::kHost;
    if (staged && bytes > limits_.fill_bytes) {
      return absl::InternalError("a fill is larger than its queue allows");
    }
    own_->destination = to;
    void* const out = staged ? own_->staging.get() : to.get();
    GAMMAD_RETURN_IF_ERROR(LaunchOverBlocks(Kernel::kFill, job, out));
    if (staged) {
      GAMMAD_RETURN_IF_ERROR(own_->stream->CopyToHost(to.get(), out, bytes));
    }
    GAMMAD_RETURN_IF_ERROR(Wait());
    own_->destination.reset();
    return absl::OkStatus();
  }

  absl::StatusOr<Summary> Reduce(const Job& job) override {
    if (BlockCount(job) > limits_.summary_blocks) {
      return absl::InternalError("a node is larger than its queue allows");
    }
    void* nodes = own_->leaves.get();
    void* merged = own_->parents.get();
    GAMMAD_RETURN_IF_ERROR(LaunchOverBlocks(Kernel::kReduce, job, nodes));
    for (auto count = static_cast<uint32_t>(BlockCount(job)); count > 1;) {
      const uint32_t width = std::min(count, kGroupSize);
      count /= width;
      GAMMAD_RETURN_IF_ERROR(
          Launch(Kernel::kMerge, count, nodes, width, merged));
      std::swap(nodes, merged);
    }
    GAMMAD_RETURN_IF_ERROR(
        own_->stream->CopyToHost(own_->result.get(), nodes, sizeof(Summary)));
    GAMMAD_RETURN_IF_ERROR(Wait());
    Summary summary{};
    std::memcpy(&summary, own_->result.get(), sizeof(summary));
    if (summary.count != job.count) {
      return absl::DataLossError("a summary came back with a wrong count");
    }
    return summary;
  }

 private:
  template <typename... Arguments>
  absl::Status Launch(Kernel kernel, uint32_t groups,
                      const Arguments&... arguments) {
    return own_->stream->Launch(kernel, groups,
                                std::array{KernelArgument(arguments)...});
  }

  // No more groups than run at once, so that each loads its table once.
  template <typename... Arguments>
  absl::Status LaunchOverBlocks(Kernel kernel, const Job& job,
                                const Arguments&... arguments) {
    const auto groups = static_cast<uint32_t>(std::min<uint64_t>(
        BlockCount(job), own_->stream->ResidentGroups(kernel)));
    return Launch(kernel, groups, job, arguments...);
  }

  // The drivers' own waits spin, or cannot time out. Sleeping for an eighth of
  // the time so far adds at most that much.
  absl::Status Wait() {
    const auto start = std::chrono::steady_clock::now();
    while (true) {
      GAMMAD_ASSIGN_OR_RETURN(const bool finished, own_->stream->Finished());
      if (finished) return absl::OkStatus();
      const absl::Duration waited =
          absl::FromChrono(std::chrono::steady_clock::now() - start);
      if (waited > hang_timeout_) {
        return absl::DeadlineExceededError(absl::StrCat(
            "the device hung for ", absl::FormatDuration(hang_timeout_)));
      }
      absl::SleepFor(std::clamp(waited / 8, absl::Microseconds(10),
                                absl::Milliseconds(10)));
    }
  }

  std::unique_ptr<Resources> own_;
  QueueLimits limits_;
  absl::Duration hang_timeout_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Queue>> NewGpuQueue(
    Device& device, std::unique_ptr<Stream> stream,
    absl::Duration hang_timeout) {
  const uint64_t stride =
      uint64_t{stream->ResidentGroups(Kernel::kFill)} * kBlockSize;
  const QueueLimits limits = {
      .grid_stride = stride,
      .fill_bytes = std::max<size_t>(3 * stride * sizeof(double), 4 << 20),
      .summary_blocks = std::bit_ceil(
          uint64_t{stream->ResidentGroups(Kernel::kReduce)} * 128)};

  Resources own;
  own.stream = std::move(stream);
  const size_t leaf_bytes = limits.summary_blocks * sizeof(Summary);
  GAMMAD_ASSIGN_OR_RETURN(own.staging,
                          device.Allocate(Memory::kDevice, limits.fill_bytes));
  GAMMAD_ASSIGN_OR_RETURN(own.leaves,
                          device.Allocate(Memory::kDevice, leaf_bytes));
  GAMMAD_ASSIGN_OR_RETURN(
      own.parents, device.Allocate(Memory::kDevice,
                                   leaf_bytes / kGroupSize + sizeof(Summary)));
  GAMMAD_ASSIGN_OR_RETURN(own.result,
                          device.Allocate(Memory::kHost, sizeof(Summary)));
  return std::make_unique<GpuQueue>(std::move(own), limits, hang_timeout);
}

}  // namespace gammad
