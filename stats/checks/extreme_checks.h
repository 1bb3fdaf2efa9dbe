// Whether a single value lies further out than a sample of this size reaches.

#ifndef GAMMAD_STATS_CHECKS_EXTREME_CHECKS_H_
#define GAMMAD_STATS_CHECKS_EXTREME_CHECKS_H_

#include <span>
#include <vector>

#include "kernels/exact/exact.h"
#include "stats/checks/check.h"
#include "stats/checks/saved_precision.h"

namespace gammad::stats {

// Most samplers scale after they have underflowed, so values up to this one
// cannot be told apart.
double UnderflowOf(const Work& work);

// For work.count values. The precision must outlive it.
class ExtremeChecks {
 public:
  ExtremeChecks(const Work& work, const SavedPrecision& precision);

  // At least the chance that any of the values is as far into the tail as x.
  double Chance(Tail tail, double x) const;

  Check Run(Tail tail, double extreme) const;

  // The smallest value, and the largest.
  std::vector<Check> RunOnSorted(std::span<const double> sorted) const;

  // Without the values at either end whose chance is below `least`.
  std::span<const double> Trim(std::span<const double> sorted,
                               double least) const;

 private:
  const Work work_;
  const SavedPrecision& precision_;
  const double underflow_;
  const bool reaches_zero_;
};

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_EXTREME_CHECKS_H_
