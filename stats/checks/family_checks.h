// Checks of which values occur, for any distribution. They take them sorted,
// with no NaN.
#ifndef GAMMAD_STATS_CHECKS_FAMILY_CHECKS_H_
#define GAMMAD_STATS_CHECKS_FAMILY_CHECKS_H_

#include <span>

#include "kernels/exact/exact.h"
#include "stats/checks/check.h"
#include "stats/checks/saved_precision.h"

namespace gammad::stats {

// The part in which ties are rare if the sampler is sound. That is none for
// counts, and leaves out the crowd below 1 that a beta can have.
std::span<const double> WhereTiesAreRare(const Work& work,
                                         std::span<const double> sorted);

// Whether one value is far more common than its exact probability allows.
Check CheckPointMass(const Work& work, std::span<const double> sorted,
                     const SavedPrecision& precision);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_FAMILY_CHECKS_H_
