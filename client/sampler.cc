#include "client/sampler.h"

#include <algorithm>
#include <utility>

#include "client/exact.h"
#include "client/quantiles.h"
#include "client/resolve.h"
#include "client/summaries.h"
#include "client/transport/reader.h"
#include "engine/in_process/cpu.h"
#include "kernels/binning.h"
#include "kernels/gamma_spec.h"

namespace gammad {
namespace {

absl::StatusOr<StridedWork> StridedFor(const Distribution& distribution,
                                       const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ResolveWork(distribution, samples));
  const int64_t flat[] = {static_cast<int64_t>(samples.count)};
  GAMMAD_ASSIGN_OR_RETURN(StridedWork strided,
                          ResolveArrays(distribution, work,
                                        samples.dimensions.empty()
                                            ? std::span<const int64_t>(flat)
                                            : std::span(samples.dimensions)));
  GAMMAD_RETURN_IF_ERROR(ShareEqualRows(strided));
  return strided;
}

PendingWork PendingFor(const Distribution& distribution,
                       const StridedWork& strided, const Samples& samples,
                       const SampleOptions& options) {
  const Work& work = strided.work;
  PendingWork pending = {work, {}, work.offset, samples.devices, options};
  for (const Argument& argument : distribution.arguments) {
    const size_t k = OperandNamed(work.distribution, argument.name);
    pending.arrays.at(k) = argument.values;
    if (!argument.array || work.row) continue;
    pending.arrays[k] = [strided, k](uint64_t first, std::span<double> out) {
      Gather(strided, k, first / strided.work.elements(), out);
      return absl::OkStatus();
    };
  }
  return pending;
}

}  // namespace

Sampler::Sampler(Client client, Distribution distribution)
    : client_(std::move(client)), distribution_(std::move(distribution)) {}

bool Sampler::FillsInProcess(const Samples& samples) const {
  if (!samples.devices.empty()) return false;
  const absl::StatusOr<Work> work = ResolveWork(distribution_, samples);
  if (!work.ok() || IsTooWideForADaemon(*work)) return true;
  return IsQuickerInProcess(
             {.count = std::min<uint64_t>(samples.count, UINT32_MAX) *
                       work->elements()}) ||
         client_.nodes_->is_own_cpu();
}

absl::StatusOr<Spec> Sampler::FillBytes(const Samples& samples, void* out,
                                        const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const StridedWork strided,
                          StridedFor(distribution_, samples));
  const auto& cancellation = client_.cancellation_;
  const Progress wanted = [&](uint64_t done) {
    return !(cancellation && cancellation->Sleep()) &&
           (!progress || progress(done));
  };
  const bool here = FillsInProcess(samples);
  if (here) GAMMAD_RETURN_IF_ERROR(client_.nodes_->ledger().Glance());
  if (here && !HasColumns(distribution_)) {
    GAMMAD_RETURN_IF_ERROR(FillOnCpu(strided, out, {.progress = wanted}));
    return ToSpec(strided.work);
  }
  PendingWork rest = PendingFor(distribution_, strided, samples, {});
  auto* next = static_cast<std::byte*>(out);
  if (!here) {
    GAMMAD_ASSIGN_OR_RETURN(const auto reader,
                            OpenReader(client_.nodes_, cancellation, rest));
    // Once it has fallen back to this process, its batches are only a detour.
    while (reader->transport() != Transport::kInProcess) {
      GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
      if (!batch) return reader->spec();
      next = std::ranges::copy(batch->data, next).out;
      rest.work.offset += batch->count;
      rest.work.count -= batch->count;
    }
  }
  GAMMAD_RETURN_IF_ERROR(FillHere(rest, next, wanted));
  return ToSpec(strided.work);
}

absl::StatusOr<std::unique_ptr<BatchReader>> Sampler::Sample(
    const Samples& samples, const SampleOptions& options) const {
  if (!options.parameters.empty())
    return absl::InvalidArgumentError(
        "a Sampler takes arrays in its arguments, and not in "
        "options.parameters");
  GAMMAD_ASSIGN_OR_RETURN(const StridedWork strided,
                          StridedFor(distribution_, samples));
  return OpenReader(client_.nodes_, client_.cancellation_,
                    PendingFor(distribution_, strided, samples, options));
}

absl::StatusOr<MomentsResult> Sampler::Moments(const Samples& samples,
                                               const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveScalarWork(distribution_, samples));
  MomentsResult result;
  result.spec = ToSpec(work);
  GAMMAD_RETURN_IF_ERROR(Summarize(
      {work, client_.nodes_, client_.cancellation_, samples.devices, progress},
      result));
  result.moments = MomentsOf(result.state.Root());
  return result;
}

absl::StatusOr<HistogramResult> Sampler::Histogram(
    const Samples& samples, std::vector<double> edges,
    const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveScalarWork(distribution_, samples));
  if (edges.empty()) edges = EqualProbabilityEdges(work, kDefaultBins);
  GAMMAD_RETURN_IF_ERROR(ValidateEdges(edges));
  HistogramResult result;
  result.spec = ToSpec(work);
  result.counts.resize(edges.size() - 1);
  result.edges = std::move(edges);
  GAMMAD_RETURN_IF_ERROR(Summarize(
      {work, client_.nodes_, client_.cancellation_, samples.devices, progress},
      result));
  return result;
}

absl::StatusOr<QuantilesResult> Sampler::Quantiles(
    const Samples& samples, std::vector<double> probabilities,
    const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveScalarWork(distribution_, samples));
  return FindQuantiles(work, std::move(probabilities), progress,
                       [&](TallyResult& tally, const Progress& of_pass) {
                         return Summarize(
                             {work, client_.nodes_, client_.cancellation_,
                              samples.devices, of_pass},
                             tally);
                       });
}

}  // namespace gammad
