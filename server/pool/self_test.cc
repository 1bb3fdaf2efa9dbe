#include "server/pool/self_test.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/cpu/kernel.h"
#include "kernels/gpu/geometry.h"
#include "kernels/known_answers.h"
#include "kernels/spec.h"
#include "kernels/tree.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

size_t BytesOf(const Job& job) { return job.count * SizeOf(job.dtype); }

bool SameBits(const Summary& a, const Summary& b) {
  using Words = std::array<uint64_t, sizeof(Summary) / sizeof(uint64_t)>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

absl::Status CheckKnownAnswers(Device& device, Queue& queue) {
  size_t longest = 0;
  for (const KnownAnswer& answer : KnownAnswers()) {
    longest = std::max<size_t>(longest, answer.spec.count * sizeof(double));
  }
  GAMMAD_ASSIGN_OR_RETURN(const Buffer buffer,
                          device.Allocate(Memory::kHost, longest));
  for (const KnownAnswer& answer : KnownAnswers()) {
    const Job job = MakeJob(answer.spec);
    GAMMAD_RETURN_IF_ERROR(queue.Fill(job, Memory::kHost, buffer));
    if (Digest({buffer.get(), BytesOf(job)}) != answer.digest) {
      return absl::DataLossError(absl::StrCat(
          "wrong samples for the known answer '", answer.name, "'"));
    }
    GAMMAD_ASSIGN_OR_RETURN(const Summary summary, Summarize(queue, job));
    if (!SameBits(summary, answer.summary)) {
      return absl::DataLossError(absl::StrCat(
          "wrong moments for the known answer '", answer.name, "'"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckFill(Device& device, Queue& queue, const Spec& spec) {
  const Job job = MakeJob(spec);
  GAMMAD_ASSIGN_OR_RETURN(const Buffer made, FillOnHost(device, queue, job));
  std::vector<std::byte> expected(BytesOf(job));
  cpu::Fill(job, expected.data());
  const auto wrong =
      std::mismatch(expected.begin(), expected.end(), made.get()).first;
  if (wrong == expected.end()) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(
      NameOf(spec.dtype), " sample ",
      (wrong - expected.begin()) / SizeOf(spec.dtype), " of a launch of ",
      spec.count, " differs from the CPU's (the grid stride is ",
      queue.limits().grid_stride, ", the seed ", spec.seed, ")"));
}

// The fault that PyTorch had shows only after a launch's first stride. The seed
// is new each time, so that what an earlier run left in memory cannot pass.
absl::Status CheckStrides(Device& device, Queue& queue) {
  const QueueLimits limits = queue.limits();
  Spec spec = {.seed = DrawSeed(),
               .offset = (uint64_t{1} << 32) - limits.grid_stride - 1001,
               .count = limits.grid_stride * 5 / 2};
  for (const Dtype dtype : kDtypes) {
    spec.dtype = dtype;
    spec.shape = dtype == Dtype::kF32 ? 0.5 : 1.1644;
    spec.log = dtype == Dtype::kF16;
    GAMMAD_RETURN_IF_ERROR(CheckFill(device, queue, spec));
  }

  // More leaves than one group merges, too.
  const uint64_t samples = std::max(std::bit_ceil(2 * limits.grid_stride),
                                    uint64_t{2} * kGroupSize * kBlockSize);
  const Job job = MakeJob(
      {.shape = 2.3335, .seed = spec.seed, .offset = 7, .count = samples - 9});
  GAMMAD_ASSIGN_OR_RETURN(const Summary summary, Summarize(queue, job));
  if (SameBits(summary, cpu::Reduce(job))) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("the moments of a launch of ", job.count,
                   " differ from the CPU's (the seed is ", spec.seed, ")"));
}

absl::StatusOr<Proof> ProveWith(Device& device, Conversions conversions) {
  Proof proof = {conversions, {}};
  for (int i = 0; i < device.info().queues; ++i) {
    GAMMAD_ASSIGN_OR_RETURN(auto queue, device.NewQueue(conversions));
    if (i == 0) GAMMAD_RETURN_IF_ERROR(SelfTest(device, *queue));
    proof.queues.push_back(std::move(queue));
  }
  return proof;
}

}  // namespace

absl::StatusOr<Buffer> FillOnHost(Device& device, Queue& queue,
                                  const Job& job) {
  GAMMAD_ASSIGN_OR_RETURN(Buffer buffer,
                          device.Allocate(Memory::kHost, BytesOf(job)));
  GAMMAD_RETURN_IF_ERROR(queue.Fill(job, Memory::kHost, buffer));
  return buffer;
}

absl::StatusOr<Summary> Summarize(Queue& queue, const Job& job) {
  MomentsState state;
  const uint64_t end = job.offset + job.count;
  for (uint64_t offset = job.offset; offset < end;) {
    const uint64_t count =
        FirstNodeCount(offset, end - offset, queue.limits().summary_blocks);
    GAMMAD_ASSIGN_OR_RETURN(const Summary summary,
                            queue.Reduce(Slice(job, offset, count)));
    GAMMAD_RETURN_IF_ERROR(state.Append({offset, summary}));
    offset += count;
  }
  return state.Root();
}

absl::Status SelfTest(Device& device, Queue& queue) {
  GAMMAD_RETURN_IF_ERROR(CheckKnownAnswers(device, queue));
  return device.info().is_gpu() ? CheckStrides(device, queue)
                                : absl::OkStatus();
}

absl::StatusOr<Proof> Prove(Device& device) {
  const DeviceInfo& info = device.info();
  if (!info.unusable.empty())
    return absl::FailedPreconditionError(info.unusable);
  absl::StatusOr<Proof> proof;
  for (const Conversions conversions : info.conversions) {
    proof = ProveWith(device, conversions);
    // Another module does not help a device that hangs.
    if (proof.ok() || absl::IsDeadlineExceeded(proof.status())) break;
    spdlog::info("{}: the module with {} conversions failed: {}", info.id,
                 NameOf(conversions), std::string(proof.status().message()));
  }
  return proof;
}

}  // namespace gammad
