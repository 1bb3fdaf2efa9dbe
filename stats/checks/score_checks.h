// The mean, variance, skewness and kurtosis of a sample's normal scores, which
// are the normal quantiles of its values' exact probabilities.
//
// A correct sample's scores are standard normal at any shape. Most of the noise
// in a third or fourth moment is that of the mean and the variance, and the
// last two figures have none of it. So they see a wrong shape of curve sooner.
// All four exist even where the values have no moments.

#ifndef GAMMAD_STATS_CHECKS_SCORE_CHECKS_H_
#define GAMMAD_STATS_CHECKS_SCORE_CHECKS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "stats/checks/check.h"

namespace gammad::stats {

struct Bin {
  uint64_t count;
  double share;  // The exact one, which is above 0.
  // How far a sound sampler's rounding can move the share below its upper edge.
  double slack;
};

// The bins are in rising order, and hold the whole distribution.
std::vector<Check> CheckScores(std::span<const Bin> bins);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_SCORE_CHECKS_H_
