#include "server/pool/self_test.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/binning.h"
#include "kernels/cpu/kernel.h"
#include "kernels/gpu/geometry.h"
#include "kernels/known_answers.h"
#include "kernels/spec.h"
#include "kernels/tree.h"
#include "server/pool/moments_task.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

// The places of samples that are known to be right, by the plainest search.
std::vector<uint32_t> PlacesOf(const Job& job, const std::byte* samples,
                               std::span<const double> edges) {
  std::vector<uint32_t> counts(edges.size() + 1);
  for (size_t i = 0; i < job.count; ++i) {
    ++counts[std::ranges::upper_bound(edges, Widen(job.dtype, samples, i)) -
             edges.begin()];
  }
  return counts;
}

// Edges that the first samples lie exactly on.
std::vector<double> EdgesAmong(const Job& job, const std::byte* samples,
                               size_t most) {
  std::set<double> edges = {-HUGE_VAL, HUGE_VAL};
  for (size_t i = 0; i < std::min<size_t>(job.count, most); ++i)
    edges.insert(Widen(job.dtype, samples, i));
  return {edges.begin(), edges.end()};
}

absl::Status CheckKnownAnswer(Queue& queue, const KnownAnswer& answer,
                              const Destination& to) {
  const auto wrong = [&answer](const char* what) {
    return absl::DataLossError(absl::StrCat(
        "wrong ", what, " for the known answer '", answer.name, "'"));
  };
  const Job job = MakeJob(answer.spec);
  const std::span<std::byte> samples(to.buffer.get(), BytesOf(job));
  GAMMAD_RETURN_IF_ERROR(queue.Fill(job, to));
  if (Digest(samples) != answer.digest) return wrong("samples");

  GAMMAD_ASSIGN_OR_RETURN(const MomentsState state, Summarize(queue, job));
  if (!SameBits(state.Root(), answer.summary)) return wrong("moments");

  const std::vector<double> edges = EdgesAmong(job, samples.data(), 100);
  GAMMAD_ASSIGN_OR_RETURN(const auto binning, MakeBinning(edges));
  GAMMAD_ASSIGN_OR_RETURN(const auto counts, queue.Histogram(job, *binning));
  if (counts != PlacesOf(job, samples.data(), edges)) return wrong("counts");

  // The fill above left the right answer on the device, so that is overwritten.
  GAMMAD_RETURN_IF_ERROR(
      queue.Fill(MakeJob({.count = job.count, .dtype = job.dtype}), to));
  std::fill_n(queue.elements().shapes.begin(), job.count, answer.spec.shape);
  queue.elements().scales[0] = answer.spec.scale;
  GAMMAD_RETURN_IF_ERROR(queue.FillEach(job, {1, 0}, to));
  return Digest(samples) == answer.digest ? absl::OkStatus()
                                          : wrong("per-element samples");
}

absl::Status CheckKnownAnswers(Device& device, Queue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(
      const Buffer buffer,
      device.Allocate(Memory::kHost, kMaxElements * sizeof(double)));
  for (const KnownAnswer& answer : KnownAnswers()) {
    GAMMAD_RETURN_IF_ERROR(
        CheckKnownAnswer(queue, answer, {Memory::kHost, buffer}));
  }
  return absl::OkStatus();
}

absl::Status Differs(const char* what, const Job& job, uint64_t seed) {
  return absl::DataLossError(
      absl::StrCat("the ", what, " of a launch of ", job.count,
                   " differ from the CPU's (the seed is ", seed, ")"));
}

absl::Status CheckElements(Device& device, Queue& queue, uint64_t seed) {
  const Job job = MakeJob({.seed = seed, .offset = 77, .count = kMaxElements});
  const auto [shapes, scales] = queue.elements();
  cpu::Fill(MakeJob({.shape = 0.4,
                     .scale = 200,
                     .seed = seed,
                     .stream = 1,
                     .count = job.count}),
            shapes.data());
  cpu::Fill(MakeJob({.seed = seed, .stream = 2, .count = job.count}),
            scales.data());
  std::vector<double> expected(job.count);
  cpu::FillEach(job, {shapes.data(), scales.data(), {1, 1}}, expected.data());
  GAMMAD_ASSIGN_OR_RETURN(const Buffer made,
                          device.Allocate(Memory::kHost, BytesOf(job)));
  GAMMAD_RETURN_IF_ERROR(queue.FillEach(job, {1, 1}, {Memory::kHost, made}));
  return std::memcmp(expected.data(), made.get(), BytesOf(job)) == 0
             ? absl::OkStatus()
             : Differs("per-element samples", job, seed);
}

absl::Status CheckHistogram(Queue& queue, const Job& job, uint64_t seed) {
  std::vector<double> first(kMaxBins - 1);
  const Job start = Slice(job, job.offset, first.size());
  cpu::Fill(start, first.data());
  GAMMAD_ASSIGN_OR_RETURN(
      const auto binning,
      MakeBinning(EdgesAmong(start, std::as_bytes(std::span(first)).data(),
                             first.size())));
  std::vector<uint32_t> expected(binning->edge_count + 1);
  cpu::Histogram(job, *binning, expected.data());
  GAMMAD_ASSIGN_OR_RETURN(const auto counts, queue.Histogram(job, *binning));
  return counts == expected ? absl::OkStatus() : Differs("counts", job, seed);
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

  GAMMAD_RETURN_IF_ERROR(CheckElements(device, queue, spec.seed));
  GAMMAD_RETURN_IF_ERROR(CheckHistogram(
      queue, MakeJob({.seed = spec.seed, .offset = 5, .count = spec.count}),
      spec.seed));

  // More leaves than one group merges, too.
  const uint64_t samples = std::max(std::bit_ceil(2 * limits.grid_stride),
                                    uint64_t{2} * kGroupSize * kBlockSize);
  const Job job = MakeJob(
      {.shape = 2.3335, .seed = spec.seed, .offset = 7, .count = samples - 9});
  GAMMAD_ASSIGN_OR_RETURN(const MomentsState state, Summarize(queue, job));
  return SameBits(state.Root(), cpu::Reduce(job))
             ? absl::OkStatus()
             : Differs("moments", job, spec.seed);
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
  GAMMAD_RETURN_IF_ERROR(queue.Fill(job, {Memory::kHost, buffer}));
  return buffer;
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
    // Another module does not help a device that hangs, or a broken process.
    if (proof.ok() || absl::IsDeadlineExceeded(proof.status()) ||
        absl::IsAborted(proof.status()))
      break;
    spdlog::info("{}: the module with {} conversions failed: {}", info.id,
                 NameOf(conversions), std::string(proof.status().message()));
  }
  return proof;
}

}  // namespace gammad
