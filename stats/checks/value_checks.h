// Checks of which values occur, and how often. They take them sorted, with no
// NaN. Only the last two are for gamma alone.

#ifndef GAMMAD_STATS_CHECKS_VALUE_CHECKS_H_
#define GAMMAD_STATS_CHECKS_VALUE_CHECKS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/work/work.h"
#include "stats/checks/check.h"
#include "stats/checks/saved_precision.h"

namespace gammad::stats {

// Values below this are delivered as 0.
Real ZeroEdge(Dtype dtype, const SavedPrecision& precision);

void Sort(std::vector<double>& values);

struct Ties {
  uint64_t distinct = 0;
  // That two of the finite values other than 0 are equal.
  double chance = 0;
};

Ties CountTies(std::span<const double> sorted);

// Whether there are far more ties than rounding explains. The work's parameters
// can only excuse them, as where a compound has a narrow lump for each count.
Check CheckDuplicates(const Work& work, std::span<const double> sorted,
                      const SavedPrecision& precision = {});

// Whether the values leave the low bits of the dtype unused, beyond those
// below a grid that they may lie on.
Check CheckResolution(Dtype dtype, std::span<const double> sorted,
                      const SavedPrecision& precision, double grid);

// The part in which ties are rare if the sampler is sound. That is none for
// counts, and leaves out the crowd below 1 that a beta can have.
std::span<const double> WhereTiesAreRare(const Work& work,
                                         std::span<const double> sorted);

// Whether one value is far more common than its exact probability allows.
Check CheckPointMass(const Work& work, std::span<const double> sorted,
                     const SavedPrecision& precision);

// Whether values are heaped on a smallest one that is above zero.
Check CheckFloor(const Work& work, std::span<const double> sorted,
                 const SavedPrecision& precision);

// Whether as many round to zero as should.
Check CheckZeros(const Work& work, std::span<const double> sorted,
                 const SavedPrecision& precision);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_VALUE_CHECKS_H_
