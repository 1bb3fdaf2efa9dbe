#include "gammad/rng.h"

#include <pthread.h>

#include "absl/strings/str_cat.h"
#include "client/lone.h"
#include "client/resolve.h"
#include "client/summaries/summaries.h"
#include "common/status_macros.h"
#include "engine/in_process/gpu.h"
#include "kernels/work/spawn.h"
#include "kernels/work/work.h"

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

// Those of the samples, without that of whole rows.
absl::StatusOr<std::vector<int64_t>> RowDimensions(
    const Work& work, std::span<const int64_t> dimensions) {
  if (dimensions.size() == 1 && dimensions[0] % work.width == 0)
    return std::vector{dimensions[0] / work.width};
  GAMMAD_ASSIGN_OR_RETURN(const auto rows, SampleDimensions(work, dimensions));
  return std::vector(rows.begin(), rows.end());
}

// Returns find(venue, work) for the generator's next `count` samples.
template <typename Function>
auto Summarize(Rng& rng, const Distribution& distribution, uint64_t count,
               const SummaryOptions& options, Function find) {
  return rng.Take(count, [&](const Position& at) {
    const absl::StatusOr<Work> work = ResolveSummary(
        distribution, SamplesAt(at, count, options.dtype, options.log));
    return work.ok() ? find(InProcess(options.queue), *work) : work.status();
  });
}

}  // namespace

Venue InProcess(const DeviceQueue& queue) {
  return [queue](AnyAccumulator any, const Progress& progress) {
    Accumulator& sum = *std::visit([](Accumulator* base) { return base; }, any);
    if (OnCpu(queue))
      return AccumulateOnCpu(sum, sum.work().range(), queue.number, progress);
    GAMMAD_ASSIGN_OR_RETURN(const auto gpu, CallersGpu::Of(queue));
    return gpu->Summarize(sum, progress);
  };
}

absl::Status FillOnQueue(StridedWork&& strided, void* out,
                         const FillOptions& options) {
  if (out == nullptr && strided.work.count != 0)
    return absl::InvalidArgumentError("out is null");
  if (strided.indices != nullptr &&
      (strided.work.model || options.device_offset != nullptr))
    return absl::InvalidArgumentError(
        "a list of indices goes with neither a model nor a device_offset");
  if (OnCpu(options.queue)) return FillOnCpu(std::move(strided), out, options);
  GAMMAD_ASSIGN_OR_RETURN(const auto gpu, CallersGpu::Of(options.queue));
  const Runs* const runs = strided.runs;
  if (runs == nullptr || strided.work.count == 0 || RunsFitALaunch(strided))
    return gpu->Fill(strided, out, options);
  FillOptions own = options;
  for (uint64_t run = 0; run < strided.work.count / runs->length(); ++run) {
    if (options.device_seed != nullptr)
      own.device_seed = options.device_seed + (*runs)[run].seed;
    const StridedWork part = RunOf(strided, run);
    GAMMAD_RETURN_IF_ERROR(gpu->Fill(
        part, static_cast<std::byte*>(out) + run * BytesOf(part.work), own));
  }
  return absl::OkStatus();
}

uint64_t Rng::process_salt_ = [] {
  pthread_atfork(nullptr, nullptr, [] { process_salt_ = DrawSeed(); });
  return 0;
}();

Rng::Rng(const Position& start, bool seeded) noexcept
    : seed_(seeded ? start.seed : start.seed ^ process_salt_),
      stream_(start.stream),
      offset_(start.offset),
      algorithm_(start.algorithm),
      seeded_(seeded) {}

Rng::Rng(const Rng& other) : Rng(other.position(), other.seeded_) {
  if (!seeded_) seed_ = DrawSeed();
}

// By value, since making the copy may change the seed.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
Rng& Rng::operator=(Rng other) noexcept {
  seed_ = other.seed_;
  stream_ = other.stream_.load();
  offset_.Reset(other.offset_.value());
  algorithm_ = other.algorithm_;
  seeded_ = other.seeded_;
  return *this;
}

absl::Status Rng::WhyNoSkip(uint64_t offset, uint64_t count) const {
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(algorithm_));
  return CheckIndices(offset, count);
}

// The stream is left first, so that no other thread takes what follows in it.
Rng::Loan::Loan(Rng& rng, uint64_t count, bool rest_of_stream)
    : rng(rng),
      count(count),
      left_stream(rest_of_stream ? std::optional(rng.stream_.fetch_add(kLeap))
                                 : std::nullopt),
      first(rng.Skip(count)) {
  if (first.ok() && left_stream) first->stream = *left_stream;
}

Rng::Loan::~Loan() {
  if (kept) return;
  if (first.ok()) rng.offset_.Move(first->offset + count, first->offset);
  if (left_stream) {
    uint64_t next = *left_stream + kLeap;
    rng.stream_.compare_exchange_strong(next, *left_stream);
  }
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
    children.push_back(Rng({seed, stream}, seeded_));
  }
  return children;
}

Distribution Rng::Named(const Gamma& gamma) {
  Distribution named = {"gamma", {{"shape", gamma.shape}}};
  if (gamma.scale) named.arguments.emplace_back("scale", *gamma.scale);
  if (gamma.rate) named.arguments.emplace_back("rate", *gamma.rate);
  return named;
}

absl::StatusOr<Work> ResolveGamma(const Gamma& gamma) {
  NamedValue values[3] = {{"shape", gamma.shape}};
  size_t count = 1;
  if (gamma.scale) values[count++] = {"scale", *gamma.scale};
  if (gamma.rate) values[count++] = {"rate", *gamma.rate};
  GAMMAD_ASSIGN_OR_RETURN(const Operands operands,
                          Bind(kGamma, {values, count}));
  return Work{.operands = operands, .log = gamma.log};
}

absl::StatusOr<double> Rng::Next(const Gamma& gamma) {
  double x = 0;
  if (NamedSample(gamma).Take(*this, 1, &x)) return x;
  return Next(Named(gamma), gamma.log);
}

absl::StatusOr<double> Rng::Next(const Distribution& distribution, bool log) {
  double x = 0;
  if (!NamedSample(distribution, log, Dtype::kF64).Take(*this, 1, &x))
    GAMMAD_RETURN_IF_ERROR(Fill(distribution, {&x}, {.log = log}));
  return x;
}

absl::Status FillNext(Rng& rng, StridedWork&& strided, void* out,
                      const FillOptions& options) {
  return rng.Take(
      strided.work.count,
      [&](const Position& at) {
        PlaceAt(at, strided.work);
        return FillOnQueue(std::move(strided), out, options);
      },
      /*rest_of_stream=*/options.device_offset != nullptr);
}

absl::Status ResolveInProcess(const Distribution& distribution,
                              const Position& at, const Output& out,
                              const FillOptions& options,
                              StridedWork& strided) {
  Work& work = strided.work;
  PlaceAt(at, work);
  work.dtype = out.dtype;
  work.log = options.log;
  GAMMAD_RETURN_IF_ERROR(BindDistribution(distribution, work));
  if (HasColumns(distribution))
    return absl::InvalidArgumentError(
        "an Rng takes a parameter's values as an Array, and not as a Column");
  work.floor = options.floor;
  std::vector<int64_t> of_rows;
  if (work.width != 0 && !work.component) {
    GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
    GAMMAD_ASSIGN_OR_RETURN(of_rows, RowDimensions(work, out.dimensions));
  }
  return Broadcast(of_rows.empty() ? out.dimensions : of_rows,
                   ArraysOf(distribution, work), strided);
}

absl::Status Rng::Fill(const Distribution& distribution, const Output& out,
                       const FillOptions& options) {
  if (OnCpu(options.queue) && !options.is_placed_on_device() &&
      !options.floor && out.dimensions.size() == 1 &&
      NamedSample(distribution, options.log, out.dtype)
          .Take(*this, out.dimensions[0], out.data))
    return absl::OkStatus();
  StridedWork strided;
  GAMMAD_RETURN_IF_ERROR(
      ResolveInProcess(distribution, position(), out, options, strided));
  return FillNext(*this, std::move(strided), out.data, options);
}

absl::StatusOr<MomentsResult> Rng::Moments(const Distribution& distribution,
                                           uint64_t count,
                                           const SummaryOptions& options) {
  return Summarize(*this, distribution, count, options,
                   [&](const Venue& venue, const Work& work) {
                     return FindMoments(venue, work, options.progress);
                   });
}

absl::StatusOr<HistogramResult> Rng::Histogram(const Distribution& distribution,
                                               uint64_t count,
                                               std::vector<double> edges,
                                               const SummaryOptions& options) {
  return Summarize(*this, distribution, count, options,
                   [&](const Venue& venue, const Work& work) {
                     return FindHistogram(venue, work, std::move(edges),
                                          options.progress);
                   });
}

absl::StatusOr<QuantilesResult> Rng::Quantiles(
    const Distribution& distribution, uint64_t count,
    std::vector<double> probabilities, const SummaryOptions& options) {
  return Summarize(*this, distribution, count, options,
                   [&](const Venue& venue, const Work& work) {
                     return FindQuantiles(venue, work, std::move(probabilities),
                                          options.progress);
                   });
}

Rng DefaultRng(std::optional<uint64_t> seed, uint64_t stream) {
  return Rng({seed ? *seed : DrawSeed(), stream}, seed.has_value());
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
