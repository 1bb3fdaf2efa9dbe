#include "client/sampler.h"

#include <algorithm>
#include <utility>

#include "client/resolve.h"
#include "client/summaries.h"
#include "client/transport/reader.h"
#include "kernels/binning.h"
#include "kernels/gamma_spec.h"

namespace gammad {
namespace {

absl::StatusOr<PendingWork> PendingFor(const Distribution& distribution,
                                       const Samples& samples,
                                       const SampleOptions& options) {
  if (!options.parameters.empty())
    return absl::InvalidArgumentError(
        "a Sampler takes arrays in its arguments, and not in "
        "options.parameters");
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ResolveWork(distribution, samples));
  PendingWork pending = {work, {}, work.offset, samples.devices, options};
  for (const Argument& argument : distribution.arguments)
    pending.arrays.at(OperandNamed(work.distribution, argument.name)) =
        argument.values;
  return pending;
}

absl::StatusOr<Work> ScalarWork(const Distribution& distribution,
                                const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ResolveWork(distribution, samples));
  if (work.ArrayCount() != 0)
    return absl::InvalidArgumentError("a summary takes no parameter arrays");
  return work;
}

}  // namespace

Sampler::Sampler(Client client, Distribution distribution)
    : client_(std::move(client)), distribution_(std::move(distribution)) {}

absl::StatusOr<Spec> Sampler::FillBytes(const Samples& samples,
                                        void* out) const {
  GAMMAD_ASSIGN_OR_RETURN(const PendingWork pending,
                          PendingFor(distribution_, samples, {}));
  if (IsQuickerInProcess(samples)) {
    GAMMAD_RETURN_IF_ERROR(FillHere(pending, out));
    return ToSpec(pending.work);
  }
  GAMMAD_ASSIGN_OR_RETURN(
      const auto reader,
      OpenReader(client_.nodes_, client_.cancellation_, pending));
  for (auto* next = static_cast<std::byte*>(out);;) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
    if (!batch) return reader->spec();
    next = std::ranges::copy(batch->data, next).out;
  }
}

absl::StatusOr<std::unique_ptr<BatchReader>> Sampler::Sample(
    const Samples& samples, const SampleOptions& options) const {
  GAMMAD_ASSIGN_OR_RETURN(PendingWork pending,
                          PendingFor(distribution_, samples, options));
  return OpenReader(client_.nodes_, client_.cancellation_, std::move(pending));
}

absl::StatusOr<MomentsResult> Sampler::Moments(const Samples& samples,
                                               const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ScalarWork(distribution_, samples));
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
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ScalarWork(distribution_, samples));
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

}  // namespace gammad
