#include "client/summaries/summaries.h"

#include <algorithm>
#include <cmath>

#include "common/status_macros.h"
#include "engine/in_process/threads.h"
#include "engine/summaries/quantiles.h"
#include "kernels/exact/exact.h"
#include "kernels/summaries/binning.h"

namespace gammad {
namespace {

absl::StatusOr<std::vector<double>> FindEdges(const Venue& venue,
                                              const Work& work, int bins,
                                              const Progress& progress) {
  const Progress waiting = [&](uint64_t) { return !progress || progress(0); };
  if (!work.model) {
    std::vector<double> edges =
        EqualProbabilityEdges(work, bins, [&] { return waiting(0); });
    if (edges.empty()) return CancelledByCaller();
    return edges;
  }
  // A model has no exact distribution, so its first scenarios stand for it.
  const Work pilot = work.Over(
      {work.offset, std::min<uint64_t>(work.count, std::max(64 * bins, 2048))});
  std::vector<double> edges = {-kLargestF64, kLargestF64};
  for (int first = 1; first < bins && pilot.count != 0; first += 1024) {
    std::vector<double> shares;
    for (int i = first; i < std::min(bins, first + 1024); ++i)
      shares.push_back(static_cast<double>(i) / bins);
    GAMMAD_ASSIGN_OR_RETURN(const QuantilesResult found,
                            FindQuantiles(venue, pilot, shares, waiting));
    std::ranges::copy_if(found.values, std::back_inserter(edges),
                         [](double x) { return std::isfinite(x); });
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

absl::StatusOr<MomentsResult> FindMoments(const Venue& venue, const Work& work,
                                          const Progress& progress) {
  MomentsAccumulator sum(work);
  GAMMAD_RETURN_IF_ERROR(venue(&sum, progress));
  return MomentsResult{work.spec(), MomentsOf(sum.state().Root()), sum.state(),
                       sum.devices()};
}

absl::StatusOr<QuantilesResult> FindQuantiles(const Venue& venue,
                                              const Work& work,
                                              std::vector<double> probabilities,
                                              const Progress& progress) {
  GAMMAD_ASSIGN_OR_RETURN(
      QuantileSearch search,
      QuantileSearch::Start(work, std::move(probabilities)));
  const Progress of_pass = [&](uint64_t done) {
    return !progress || progress(search.Progress(done));
  };
  for (bool first = true;; first = false) {
    GAMMAD_ASSIGN_OR_RETURN(const auto pass, search.Next());
    if (pass == nullptr) return search.result();
    if (!first && !of_pass(0)) return CancelledByCaller();
    GAMMAD_RETURN_IF_ERROR(venue(pass.get(), of_pass));
  }
}

// NOLINTBEGIN(misc-no-recursion): the edges that it finds are never none.
absl::StatusOr<HistogramResult> FindEqualBins(const Venue& venue,
                                              const Work& work, int bins,
                                              const Progress& progress) {
  GAMMAD_ASSIGN_OR_RETURN(auto edges, FindEdges(venue, work, bins, progress));
  return FindHistogram(venue, work, std::move(edges), progress);
}

absl::StatusOr<HistogramResult> FindHistogram(const Venue& venue,
                                              const Work& work,
                                              std::vector<double> edges,
                                              const Progress& progress) {
  if (edges.empty()) return FindEqualBins(venue, work, kDefaultBins, progress);
  GAMMAD_ASSIGN_OR_RETURN(auto binning, MakeBinning(edges));
  HistogramAccumulator sum(work, std::move(binning));
  GAMMAD_RETURN_IF_ERROR(venue(&sum, progress));
  const std::vector<uint64_t>& counts = sum.counts();
  return HistogramResult{
      work.spec(),    std::move(edges), {counts.begin() + 1, counts.end() - 1},
      counts.front(), counts.back(),    sum.devices()};
}
// NOLINTEND(misc-no-recursion)

}  // namespace gammad
