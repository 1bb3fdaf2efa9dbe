// Checks of which values occur, for any distribution. They take them sorted,
// with no NaN.
#ifndef GAMMAD_STATS_FAMILY_CHECKS_H_
#define GAMMAD_STATS_FAMILY_CHECKS_H_

#include <span>

#include "client/exact.h"
#include "stats/check.h"
#include "stats/saved_precision.h"

namespace gammad::stats {

// The part in which ties are rare if the sampler is sound. That is none for
// counts, and leaves out the crowd below 1 that a beta can have.
std::span<const double> WhereTiesAreRare(const Work& work,
                                         std::span<const double> sorted);

// Whether one value is far more common than its exact probability allows.
Check CheckPointMass(const Work& work, std::span<const double> sorted,
                     const SavedPrecision& precision);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_FAMILY_CHECKS_H_
