#include "engine/checks/self_check.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/mapping.h"
#include "common/status_macros.h"
#include "engine/checks/known_answers.h"
#include "engine/checks/model_check.h"
#include "engine/summaries/accumulators.h"
#include "kernels/cpu/kernel.h"
#include "kernels/gpu/geometry.h"
#include "kernels/summaries/binning.h"
#include "kernels/summaries/subtrees.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// Edges that the first samples lie exactly on.
std::vector<double> EdgesAmong(const KernelJob& job, const std::byte* samples,
                               size_t most) {
  std::set<double> edges = {-HUGE_VAL, HUGE_VAL};
  for (size_t i = 0; i < std::min<size_t>(job.count, most); ++i)
    edges.insert(Widen(job.dtype, samples, i));
  return {edges.begin(), edges.end()};
}

std::string Of(DistributionNumber distribution) {
  return distribution == kGamma
             ? ""
             : absl::StrCat(", of ", InfoOf(distribution).name);
}

absl::Status Verdict(bool right, const char* what, const KnownAnswer& answer) {
  if (right) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("wrong ", what, " for the known answer '", answer.name, "'",
                   Of(answer.work.distribution)));
}

// One window holds the first sample, and one above it may hold many.
absl::StatusOr<SharedPlan> PlanAround(const KernelJob& job) {
  std::byte first[sizeof(double)];
  cpu::Fill(SliceOf(job, job.offset, 1), first);
  const uint64_t key =
      std::min(KeyOf(Widen(job.dtype, first, 0)), KeyOf(0x1p1020)) >> 50 << 50;
  const uint64_t quarter = uint64_t{1} << 50;
  return MakeTallyPlan({{{key, key + quarter - 1, 38},
                         {key + 2 * quarter, key + 5 * quarter - 1, 47}}});
}

// `to` is in host memory, with room for the answer.
absl::Status CheckKnownAnswer(Queue& queue, Module module,
                              const KnownAnswer& answer,
                              const Destination& to) {
  KernelJob job = JobFor(answer.work);
  const std::span<std::byte> samples(to.buffer.get(), BytesOf(job));
  const bool fills = module.operation <= Operation::kEachFill;
  // Whole rows have no summary, and a component has no arrays.
  if (job.width != 0 &&
      (job.component == kWholeRows ? !fills
                                   : module.operation == Operation::kEachFill))
    return absl::OkStatus();
  switch (module.operation) {
    case Operation::kFill:
      GAMMAD_RETURN_IF_ERROR(queue.Fill(job, to));
      return Verdict(Digest(samples) == answer.digest, "samples", answer);
    case Operation::kEachFill:
      // The first operand becomes an array, and any others stay scalars.
      job.arrays = 1;
      job.shared_row = 0;
      for (size_t i = 0; i < job.count * ValuesOf(job); ++i)
        queue.elements(0)[i] = job.width == 0
                                   ? job.scalars[0]
                                   : answer.work.row->at(i % job.width);
      GAMMAD_RETURN_IF_ERROR(queue.Fill(job, to));
      return Verdict(Digest(samples) == answer.digest, "per-element samples",
                     answer);
    case Operation::kMoments: {
      GAMMAD_ASSIGN_OR_RETURN(const MomentsState state, ReduceOn(queue, job));
      return Verdict(SameBits(state.Root(), answer.summary), "moments", answer);
    }
    default:
      break;
  }
  // The CPU's fill has matched this answer's digest.
  cpu::Fill(job, samples.data());
  const std::vector<double> values =
      WidenAll(job.dtype, samples.data(), job.count);
  if (module.operation == Operation::kTally) {
    GAMMAD_ASSIGN_OR_RETURN(const SharedPlan plan, PlanAround(job));
    GAMMAD_ASSIGN_OR_RETURN(const SlotTotals totals, queue.Tally(job, plan));
    TallySum expected(*plan);
    GAMMAD_RETURN_IF_ERROR(expected.Add(TallyOf(values, *plan)));
    return Verdict(totals == expected.totals(), "tally", answer);
  }
  const std::vector<double> edges = EdgesAmong(job, samples.data(), 100);
  GAMMAD_ASSIGN_OR_RETURN(const auto binning, MakeBinning(edges));
  GAMMAD_ASSIGN_OR_RETURN(const auto counts, queue.Histogram(job, *binning));
  return Verdict(counts == PlacesOf(values, edges), "counts", answer);
}

absl::Status CheckKnownAnswers(Device& device, Queue& queue, Module module) {
  // Freeing pinned memory can wait for a kernel that hangs. A failed fill keeps
  // its destination, but nothing would keep one that only the CPU has used.
  constexpr size_t kBytes = kMaxElements * sizeof(double);
  const bool fills = module.operation <= Operation::kEachFill;
  GAMMAD_ASSIGN_OR_RETURN(const Buffer buffer,
                          fills ? device.Allocate(Memory::kHost, kBytes)
                                : Map(-1, kBytes, PROT_READ | PROT_WRITE));
  std::vector<KnownAnswer> answers = KnownAnswers(module.distribution);
  // A tally's samples come from a fill, so the rest would only take time.
  if (module.operation == Operation::kTally && answers.front().work.width == 0)
    answers.resize(4);
  for (const KnownAnswer& answer : answers) {
    GAMMAD_RETURN_IF_ERROR(
        CheckKnownAnswer(queue, module, answer, {Memory::kHost, buffer}));
  }
  return absl::OkStatus();
}

absl::Status Differs(const char* what, const KernelJob& job, uint64_t seed) {
  return absl::DataLossError(absl::StrCat(
      "the ", what, " of a launch of ", job.count,
      " differ from the CPU's (the seed is ", seed, ")", Of(job.distribution)));
}

// The same work with one of the table's two sets of ordinary operands. Rows get
// a width, and unless they are `whole`, a component.
KernelJob ExampleJob(Work work, size_t example = 0, bool whole = false) {
  const DistributionInfo& info = InfoOf(work.distribution);
  for (size_t k = 0; k < info.parameters().size(); ++k)
    work.operands[k].scalar = info.slots[k].examples.at(example);
  if (info.has_rows()) {
    work.width = !whole ? 2 : example == 0 ? kScatteredWidth : 1500;
    if (!whole) work.component = 1;
    if (info.has_counts()) work.operands[0].scalar = 1.0 / work.width;
    work.count = std::max<uint64_t>(work.count / work.values(), 1);
  }
  return JobFor(work);
}

absl::Status CheckElements(Device& device, Queue& queue,
                           DistributionNumber distribution, uint64_t seed) {
  KernelJob job = ExampleJob({.distribution = distribution,
                              .seed = seed,
                              .offset = 77,
                              .count = kMaxElements},
                             0, true);
  const auto parameters = InfoOf(distribution).parameters();
  std::mt19937_64 random(seed);
  cpu::Arrays arrays = {};
  for (size_t k = 0; k < parameters.size(); ++k) {
    job.arrays |= 1U << k;
    Scatter(distribution, k, random, queue.elements(k));
    arrays[k] = queue.elements(k).data();
  }
  std::vector<double> expected(kMaxElements);
  cpu::Fill(job, expected.data(), arrays);
  GAMMAD_ASSIGN_OR_RETURN(const Buffer made, FillOnHost(device, queue, job));
  return std::memcmp(expected.data(), made.get(), BytesOf(job)) == 0
             ? absl::OkStatus()
             : Differs("per-element samples", job, seed);
}

absl::Status CheckTally(Queue& queue, const KernelJob& job, uint64_t seed) {
  GAMMAD_ASSIGN_OR_RETURN(const SharedPlan plan, PlanAround(job));
  GAMMAD_ASSIGN_OR_RETURN(const SlotTotals totals, queue.Tally(job, plan));
  return totals == cpu::Tally(job, *plan) ? absl::OkStatus()
                                          : Differs("totals", job, seed);
}

absl::Status CheckHistogram(Queue& queue, const KernelJob& job, uint64_t seed) {
  std::vector<double> first(kMaxBins - 1);
  const KernelJob start = SliceOf(job, job.offset, first.size());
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

// The first of a job's samples that is not the CPU's, or its count.
uint64_t FirstWrong(const KernelJob& job, const std::byte* made) {
  const uint64_t piece_size = SamplesWorth(16 * kBlockSize, job.width);
  const size_t size = SampleBytes(job);
  std::vector<std::byte> expected;
  for (uint64_t done = 0; done < job.count; done += piece_size) {
    const KernelJob piece =
        SliceOf(job, job.offset + done, std::min(piece_size, job.count - done));
    expected.resize(BytesOf(piece));
    cpu::Fill(piece, expected.data());
    const auto wrong =
        std::mismatch(expected.begin(), expected.end(), made + done * size)
            .first;
    if (wrong != expected.end())
      return done + (wrong - expected.begin()) / size;
  }
  return job.count;
}

absl::Status CheckFills(Device& device, Queue& queue,
                        DistributionNumber distribution, uint64_t stride,
                        uint64_t seed) {
  Work work = {.distribution = distribution,
               .seed = seed,
               .offset = (uint64_t{1} << 32) - stride - 1001,
               .count = stride * 5 / 2};
  // Pinned as a ring is, so that a driver that cannot do that shows it now.
  const size_t bytes = work.count * sizeof(double);
  GAMMAD_ASSIGN_OR_RETURN(const Buffer memory,
                          Map(-1, bytes, PROT_READ | PROT_WRITE));
  const Destination to = {Memory::kHost, device.Pin(memory, bytes)};
  for (const Dtype dtype : kDtypes) {
    work.dtype = dtype;
    work.log = dtype == Dtype::kF16 && InfoOf(distribution).has_log() &&
               InfoOf(distribution).kind != Kind::kFunction;
    if (dtype == Dtype::kF64) work.dtype = InfoOf(distribution).default_dtype();
    const KernelJob job = ExampleJob(work, dtype == Dtype::kF32 ? 1 : 0, true);
    GAMMAD_RETURN_IF_ERROR(queue.Fill(job, to));
    const uint64_t wrong = FirstWrong(job, memory.get());
    if (wrong == job.count) continue;
    return absl::DataLossError(
        absl::StrCat(NameOf(job.dtype), " sample ", wrong, " of a launch of ",
                     job.count, " differs from the CPU's (the grid stride is ",
                     stride, ", the seed ", seed, ")", Of(distribution)));
  }
  return absl::OkStatus();
}

absl::Status CheckMoments(Queue& queue, DistributionNumber distribution,
                          uint64_t stride, uint64_t seed) {
  // All distributions merge with gamma's kernel, so gamma also takes more
  // leaves than one group merges.
  const uint64_t leaves = distribution == kGamma ? 2 * kMergeWidth : 8;
  const uint64_t samples =
      std::max(std::bit_ceil(2 * stride), leaves * kBlockSize);
  const KernelJob job = ExampleJob({.distribution = distribution,
                                    .seed = seed,
                                    .offset = 7,
                                    .count = samples - 9});
  GAMMAD_ASSIGN_OR_RETURN(const MomentsState state, ReduceOn(queue, job));
  return SameBits(state.Root(), cpu::Reduce(job))
             ? absl::OkStatus()
             : Differs("moments", job, seed);
}

// The fault that PyTorch had shows only after a launch's first stride. The seed
// is new each time, so that what an earlier run left in memory cannot pass.
absl::Status CheckStrides(Device& device, Queue& queue, Module module,
                          uint64_t stride) {
  const uint64_t seed = DrawSeed();
  switch (module.operation) {
    case Operation::kFill:
      return CheckFills(device, queue, module.distribution, stride, seed);
    case Operation::kEachFill:
      return CheckElements(device, queue, module.distribution, seed);
    case Operation::kMoments:
      return CheckMoments(queue, module.distribution, stride, seed);
    default:
      break;
  }
  const KernelJob job = ExampleJob({.distribution = module.distribution,
                                    .seed = seed,
                                    .offset = 5,
                                    .count = stride * 5 / 2});
  return module.operation == Operation::kTally
             ? CheckTally(queue, job, seed)
             : CheckHistogram(queue, job, seed);
}

}  // namespace

void Scatter(DistributionNumber distribution, size_t operand,
             std::mt19937_64& random, std::span<double> values) {
  const DistributionInfo& info = InfoOf(distribution);
  const Parameter& parameter = info.slots.at(operand);
  std::uniform_real_distribution<double> exponent(-10, 10);
  for (double& value : values) {
    value = std::clamp(
        parameter.examples.at(random() % 2) * std::exp2(exponent(random)),
        parameter.range.lowest, parameter.range.highest);
    if (parameter.range.whole) value = std::floor(value);
  }
  if (info.kind != Kind::kRowsOfCounts || operand != 0) return;
  const auto row = values.first(kScatteredWidth);
  const double sum = std::accumulate(row.begin(), row.end(), 0.0);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = i < row.size() ? values[i] / sum : values[i - row.size()];
}

absl::StatusOr<Buffer> FillOnHost(Device& device, Queue& queue,
                                  const KernelJob& job) {
  GAMMAD_ASSIGN_OR_RETURN(Buffer buffer,
                          device.Allocate(Memory::kHost, BytesOf(job)));
  GAMMAD_RETURN_IF_ERROR(queue.Fill(job, {Memory::kHost, buffer}));
  return buffer;
}

absl::Status SelfTest(Device& device, Queue& queue, Module module) {
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t stride, queue.Load(module));
  if (module.operation == Operation::kColumns ||
      module.operation == Operation::kListedFill)
    return TestForModels(queue, module, stride);
  GAMMAD_RETURN_IF_ERROR(CheckKnownAnswers(device, queue, module));
  return stride == 0 ? absl::OkStatus()
                     : CheckStrides(device, queue, module, stride);
}

}  // namespace gammad
