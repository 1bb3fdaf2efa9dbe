#include "client/rng.h"

#include "absl/strings/str_cat.h"
#include "client/quantiles.h"
#include "client/resolve.h"
#include "common/status_macros.h"
#include "engine/in_process/gpu.h"
#include "kernels/binning.h"
#include "kernels/children.h"
#include "kernels/cpu/kernel.h"
#include "kernels/gamma_spec.h"

namespace gammad {
namespace {

bool OnCpu(const DeviceQueue& queue) {
  return queue.kind == DeviceQueue::Kind::kCpu;
}

Samples SamplesAt(const Position& position, uint64_t count,
                  std::optional<Dtype> dtype, bool log) {
  return {count, position.seed, position.stream,   position.offset,
          dtype, log,           position.algorithm};
}

// The GPU that summarizes the work, or null for the CPU.
absl::StatusOr<std::shared_ptr<CallersGpu>> SummarizerOf(
    const Work& work, const DeviceQueue& queue) {
  if (OnCpu(queue)) return nullptr;
  if (work.width <= kMaxElements) return CallersGpu::Of(queue);
  return absl::InvalidArgumentError(
      absl::StrCat("the width is ", work.width,
                   "; a GPU summarizes rows of at most ", kMaxElements));
}

// Those of the samples, without that of whole rows.
absl::StatusOr<std::vector<int64_t>> RowDimensions(
    const Work& work, std::vector<int64_t> dimensions) {
  if (dimensions.size() == 1 && dimensions[0] % work.width == 0)
    return std::vector{dimensions[0] / work.width};
  if (dimensions.size() < 2 || dimensions.back() != work.width)
    return absl::InvalidArgumentError(
        absl::StrCat("out must hold whole rows, whose width is ", work.width));
  dimensions.pop_back();
  return dimensions;
}

}  // namespace

absl::Status FillOnQueue(StridedWork strided, void* out,
                         const FillOptions& options) {
  if (out == nullptr && strided.work.count != 0)
    return absl::InvalidArgumentError("out is null");
  if (OnCpu(options.queue)) return FillOnCpu(std::move(strided), out, options);
  GAMMAD_ASSIGN_OR_RETURN(const auto gpu, CallersGpu::Of(options.queue));
  return gpu->Fill(strided, out, options);
}

Rng& Rng::operator=(const Rng& other) {
  start_ = other.position();
  offset_ = start_.offset;
  return *this;
}

Position Rng::position() const {
  return {start_.seed, start_.stream, offset_, start_.algorithm};
}

absl::StatusOr<Position> Rng::Skip(uint64_t count) {
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(start_.algorithm));
  Position first = position();
  do {
    GAMMAD_RETURN_IF_ERROR(CheckIndices(first.offset, count));
  } while (!offset_.compare_exchange_weak(first.offset, first.offset + count));
  return first;
}

// Calls use(the offset of `count` samples), and gives them back if that fails.
template <typename Function>
auto Rng::Taking(uint64_t count, Function use) {
  using Result = decltype(use(count));
  const absl::StatusOr<Position> first = Skip(count);
  if (!first.ok()) return Result(first.status());
  Result result = use(first->offset);
  uint64_t end = first->offset + count;
  if (!result.ok()) offset_.compare_exchange_strong(end, first->offset);
  return result;
}

absl::StatusOr<std::vector<Rng>> Rng::Spawn(uint64_t count) {
  constexpr uint64_t kMost = 1 << 24;
  if (count > kMost) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot spawn ", count, " generators; the most at once is ", kMost));
  }
  std::vector<Rng> children;
  children.reserve(count);
  GAMMAD_ASSIGN_OR_RETURN(const Position first, Skip(count));
  for (uint64_t i = 0; i < count; ++i) {
    const auto [seed, stream] =
        SpawnedAt({first.seed, first.stream}, first.offset + i);
    children.push_back(DefaultRng(seed, stream));
  }
  return children;
}

Distribution Rng::Named(const Gamma& gamma) {
  return *GammaOf({gamma.shape, gamma.scale, gamma.rate});
}

absl::StatusOr<double> Rng::Next(const Gamma& gamma) {
  NamedValue values[3] = {{"shape", gamma.shape}};
  size_t count = 1;
  if (gamma.scale) values[count++] = {"scale", *gamma.scale};
  if (gamma.rate) values[count++] = {"rate", *gamma.rate};
  GAMMAD_ASSIGN_OR_RETURN(const Operands operands,
                          Bind(kGamma, {values, count}));
  return NextOf(*this, kGamma, operands, gamma.log);
}

absl::StatusOr<double> Rng::Next(const Distribution& distribution, bool log) {
  double x = 0;
  GAMMAD_RETURN_IF_ERROR(Fill(distribution, {&x}, {.log = log}));
  return x;
}

absl::StatusOr<double> NextOf(Rng& rng, DistributionNumber distribution,
                              const Operands& operands, bool log) {
  const DistributionInfo& info = InfoOf(distribution);
  if (info.rule != nullptr)
    GAMMAD_RETURN_IF_ERROR(CheckOutput({.distribution = distribution,
                                        .operands = operands,
                                        .dtype = info.default_dtype()}));
  GAMMAD_RETURN_IF_ERROR(PrepareCpu(distribution));
  cpu::LoneSample sample = {distribution, {}, 0, log};
  std::ranges::transform(operands, sample.scalars.begin(), &Operand::scalar);
  GAMMAD_ASSIGN_OR_RETURN(const Position at, rng.Skip(1));
  return cpu::SampleAt(cpu::KeysFor(distribution, at.seed, at.stream),
                       at.offset, sample);
}

absl::Status Rng::Fill(const Distribution& distribution, const Output& out,
                       const FillOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(
      Work work, ResolveWork(distribution,
                             SamplesAt(position(), 0, out.dtype, options.log)));
  if (HasColumns(distribution))
    return absl::InvalidArgumentError(
        "an Rng takes a parameter's values as an Array, and not as a Column");
  work.floor = options.floor;
  std::vector<int64_t> of_rows;
  if (work.width != 0 && !work.component) {
    GAMMAD_ASSIGN_OR_RETURN(of_rows, RowDimensions(work, out.dimensions));
  }
  GAMMAD_ASSIGN_OR_RETURN(
      StridedWork strided,
      ResolveArrays(distribution, work,
                    of_rows.empty() ? out.dimensions : of_rows));
  return Taking(strided.work.count, [&](uint64_t offset) {
    strided.work.offset = offset;
    return FillOnQueue(std::move(strided), out.data, options);
  });
}

absl::StatusOr<MomentsResult> Rng::Moments(const Distribution& distribution,
                                           uint64_t count,
                                           const SummaryOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(
      Work work,
      ResolveScalarWork(distribution, SamplesAt(position(), count,
                                                options.dtype, options.log)));
  return Taking(count, [&](uint64_t offset) -> absl::StatusOr<MomentsResult> {
    work.offset = offset;
    MomentsResult result = {ToSpec(work), {}, {}, {kThisProcess}};
    GAMMAD_ASSIGN_OR_RETURN(const auto gpu, SummarizerOf(work, options.queue));
    if (gpu == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(
          result.state,
          MomentsOnCpu(work, options.queue.number, options.progress));
    } else {
      GAMMAD_ASSIGN_OR_RETURN(result.state,
                              gpu->Moments(work, options.progress));
      result.devices = {gpu->id()};
    }
    result.moments = MomentsOf(result.state.Root());
    return result;
  });
}

absl::StatusOr<HistogramResult> Rng::Histogram(const Distribution& distribution,
                                               uint64_t count,
                                               std::vector<double> edges,
                                               const SummaryOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(
      Work work,
      ResolveScalarWork(distribution, SamplesAt(position(), count,
                                                options.dtype, options.log)));
  GAMMAD_ASSIGN_OR_RETURN(const auto binning, MakeBinning(edges));
  return Taking(count, [&](uint64_t offset) -> absl::StatusOr<HistogramResult> {
    work.offset = offset;
    std::vector<uint64_t> places;
    std::string device = kThisProcess;
    GAMMAD_ASSIGN_OR_RETURN(const auto gpu, SummarizerOf(work, options.queue));
    if (gpu == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(
          places, HistogramOnCpu(work, *binning, options.queue.number,
                                 options.progress));
    } else {
      GAMMAD_ASSIGN_OR_RETURN(places,
                              gpu->Histogram(work, *binning, options.progress));
      device = gpu->id();
    }
    return HistogramResult{ToSpec(work),
                           std::move(edges),
                           {places.begin() + 1, places.end() - 1},
                           places.front(),
                           places.back(),
                           {device}};
  });
}

absl::StatusOr<QuantilesResult> Rng::Quantiles(
    const Distribution& distribution, uint64_t count,
    std::vector<double> probabilities, const SummaryOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(
      Work work,
      ResolveScalarWork(distribution, SamplesAt(position(), count,
                                                options.dtype, options.log)));
  GAMMAD_ASSIGN_OR_RETURN(const auto gpu, SummarizerOf(work, options.queue));
  return Taking(count, [&](uint64_t offset) {
    work.offset = offset;
    return FindQuantiles(
        work, std::move(probabilities), options.progress,
        [&](TallyResult& tally, const Progress& progress) {
          GAMMAD_ASSIGN_OR_RETURN(
              tally.totals, gpu ? gpu->Tally(work, tally.plan, progress)
                                : TallyOnCpu(work, tally.plan,
                                             options.queue.number, progress));
          tally.devices = {gpu ? gpu->id() : kThisProcess};
          return absl::OkStatus();
        });
  });
}

Rng DefaultRng(std::optional<uint64_t> seed, uint64_t stream) {
  return Rng({seed ? *seed : DrawSeed(), stream});
}

absl::Status Prepare(const DeviceQueue& queue,
                     const std::vector<std::string>& distributions) {
  for (const std::string& name : distributions) {
    GAMMAD_ASSIGN_OR_RETURN(const DistributionNumber number, RowNamed(name));
    GAMMAD_RETURN_IF_ERROR(PrepareCpu(number));
    if (OnCpu(queue)) continue;
    GAMMAD_ASSIGN_OR_RETURN(const auto gpu, CallersGpu::Of(queue));
    GAMMAD_RETURN_IF_ERROR(gpu->Prepare(number));
  }
  return absl::OkStatus();
}

absl::Status Release(const DeviceQueue& queue) {
  return OnCpu(queue) ? absl::OkStatus() : CallersGpu::Release(queue);
}

}  // namespace gammad
