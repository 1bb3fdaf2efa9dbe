#include "gammad/sampler.h"

#include "client/daemons/calls.h"
#include "client/summaries/summaries.h"
#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<Spec> Sampler::FillBytes(const Samples& samples, void* out,
                                        const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const BoundWork bound,
                          ResolveFill(distribution_, samples));
  GAMMAD_RETURN_IF_ERROR(
      DaemonCalls(client_, samples.devices).Fill(bound, out, progress));
  return bound.strided.work.spec();
}

absl::StatusOr<std::unique_ptr<BatchReader>> Sampler::Sample(
    const Samples& samples, const SampleOptions& options) const {
  if (!options.parameters.empty())
    return absl::InvalidArgumentError(
        "a Sampler takes arrays in its arguments, and not in "
        "options.parameters");
  GAMMAD_ASSIGN_OR_RETURN(const BoundWork bound,
                          ResolveFill(distribution_, samples));
  return DaemonCalls(client_, samples.devices).Read(bound, options);
}

absl::StatusOr<MomentsResult> Sampler::Moments(const Samples& samples,
                                               const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveSummary(distribution_, samples));
  return FindMoments(DaemonCalls(client_, samples.devices), work, progress);
}

absl::StatusOr<HistogramResult> Sampler::Histogram(
    const Samples& samples, std::vector<double> edges,
    const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveSummary(distribution_, samples));
  return FindHistogram(DaemonCalls(client_, samples.devices), work,
                       std::move(edges), progress);
}

absl::StatusOr<QuantilesResult> Sampler::Quantiles(
    const Samples& samples, std::vector<double> probabilities,
    const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveSummary(distribution_, samples));
  return FindQuantiles(DaemonCalls(client_, samples.devices), work,
                       std::move(probabilities), progress);
}

}  // namespace gammad
