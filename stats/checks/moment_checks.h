// The first four moments about the exact mean, against their standard errors.

#ifndef GAMMAD_STATS_CHECKS_MOMENT_CHECKS_H_
#define GAMMAD_STATS_CHECKS_MOMENT_CHECKS_H_

#include <span>
#include <vector>

#include "gammad/results.h"
#include "kernels/exact/number_format.h"
#include "kernels/work/work.h"
#include "stats/checks/check.h"
#include "stats/checks/saved_precision.h"

namespace gammad::stats {

// About the sample's own mean, and with its count as the divisor.
struct CentralMoments {
  static CentralMoments Of(std::span<const double> values);
  static CentralMoments Of(const Moments& moments);

  Real mean = 0;
  Real second = 0;
  Real third = 0;
  Real fourth = 0;
};

// Four checks of work.count values. They allow for rounding, and do not apply
// where the dtype may overflow.
std::vector<Check> CheckMoments(const Work& work, const CentralMoments& sample,
                                const SavedPrecision& precision = {});

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_MOMENT_CHECKS_H_
