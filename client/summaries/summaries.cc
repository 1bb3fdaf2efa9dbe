#include "client/summaries/summaries.h"

#include "common/status_macros.h"
#include "kernels/exact/exact.h"
#include "kernels/summaries/binning.h"

namespace gammad {

absl::StatusOr<MomentsResult> FindMoments(const Venue& venue, const Work& work,
                                          const Progress& progress) {
  MomentsAccumulator sum(work);
  GAMMAD_RETURN_IF_ERROR(venue(&sum, progress));
  return MomentsResult{work.spec(), MomentsOf(sum.state().Root()), sum.state(),
                       sum.devices()};
}

absl::StatusOr<HistogramResult> FindHistogram(const Venue& venue,
                                              const Work& work,
                                              std::vector<double> edges,
                                              const Progress& progress) {
  if (edges.empty()) edges = EqualProbabilityEdges(work, kDefaultBins);
  GAMMAD_ASSIGN_OR_RETURN(auto binning, MakeBinning(edges));
  HistogramAccumulator sum(work, std::move(binning));
  GAMMAD_RETURN_IF_ERROR(venue(&sum, progress));
  const std::vector<uint64_t>& counts = sum.counts();
  return HistogramResult{
      work.spec(),    std::move(edges), {counts.begin() + 1, counts.end() - 1},
      counts.front(), counts.back(),    sum.devices()};
}

}  // namespace gammad
