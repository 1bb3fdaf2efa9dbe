// The checks that need only counts between edges, which a device can make.

#ifndef GAMMAD_STATS_CHECKS_COUNT_CHECKS_H_
#define GAMMAD_STATS_CHECKS_COUNT_CHECKS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/exact/exact.h"
#include "stats/checks/check.h"
#include "stats/checks/saved_precision.h"
#include "stats/checks/score_checks.h"

namespace gammad::stats {

// For work.count values, of which there are at least 1,000.
class CountChecks {
 public:
  explicit CountChecks(const Work& work, SavedPrecision precision = {});

  // Increasing, and as many as a histogram takes.
  const std::vector<double>& edges() const { return edges_; }

  // Chi-squared, the lower tail and the upper tail. counts[i] is of the values
  // below edge i and not below the one before, and a last is of the rest.
  std::vector<Check> Run(std::span<const uint64_t> counts) const;

  // The mean, variance, skewness and kurtosis of the normal scores.
  std::vector<Check> Scores(std::span<const uint64_t> counts) const;

  std::vector<uint64_t> CountsOf(std::span<const double> sorted) const;

 private:
  // An edge, and how far a sound sampler's rounding can move the share of the
  // values below it.
  struct Cut {
    size_t index;
    double slack;
  };

  Cut CutAt(double edge) const;
  Check ChiSquared(std::span<const uint64_t> counts) const;
  Check CheckTail(Tail tail, std::span<const uint64_t> counts) const;
  std::vector<Bin> BinsToScore(std::span<const uint64_t> counts) const;

  Work work_;
  SavedPrecision precision_;
  std::vector<double> edges_;
  std::vector<double> shares_;
  std::vector<Cut> bins_;
  std::vector<Cut> lower_;
  std::vector<Cut> upper_;
};

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_COUNT_CHECKS_H_
