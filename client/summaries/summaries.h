// The summaries, wherever they run. Internal to the library.
#ifndef GAMMAD_CLIENT_SUMMARIES_SUMMARIES_H_
#define GAMMAD_CLIENT_SUMMARIES_SUMMARIES_H_

#include <functional>
#include <vector>

#include "engine/summaries/accumulators.h"
#include "gammad/device_queue.h"

namespace gammad {

// Where work runs: it gives all of an accumulator's samples to it. DaemonCalls
// is one.
using Venue = std::function<absl::Status(AnyAccumulator, const Progress&)>;

// The other: the queue's device, in this process.
Venue InProcess(const DeviceQueue& queue);

absl::StatusOr<MomentsResult> FindMoments(const Venue& venue, const Work& work,
                                          const Progress& progress = {});

// A histogram of at most so many bins, of about equal probability.
absl::StatusOr<HistogramResult> FindEqualBins(const Venue& venue,
                                              const Work& work, int bins,
                                              const Progress& progress);

// With no edges, it takes bins of about equal probability.
absl::StatusOr<HistogramResult> FindHistogram(const Venue& venue,
                                              const Work& work,
                                              std::vector<double> edges,
                                              const Progress& progress = {});

absl::StatusOr<QuantilesResult> FindQuantiles(const Venue& venue,
                                              const Work& work,
                                              std::vector<double> probabilities,
                                              const Progress& progress = {});

}  // namespace gammad

#endif  // GAMMAD_CLIENT_SUMMARIES_SUMMARIES_H_
