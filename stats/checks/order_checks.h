// Checks of the order in which values come. They hold for any distribution.

#ifndef GAMMAD_STATS_CHECKS_ORDER_CHECKS_H_
#define GAMMAD_STATS_CHECKS_ORDER_CHECKS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "stats/checks/check.h"

namespace gammad::stats {

// Which 64th of the sorted values each lies in. Unlike the values, these have
// no heavy tail.
using Ranks = std::vector<uint8_t>;
Ranks RanksOf(std::span<const double> values, std::span<const double> sorted);

// Correlation at short lags, and at the powers of two by which kernels stride.
Check CheckSerial(const Ranks& ranks);

// Correlation between two sequences, side by side and one place apart.
Check CheckCrossed(std::string name, const Ranks& a, const Ranks& b);

struct Period {
  Check check;
  uint64_t length = 0;  // The likeliest, or 0 if no run of values recurs.
};

// Whether the values repeat at some distance. `chance` is that of Ties.
Period CheckPeriod(std::span<const double> values, double chance);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_ORDER_CHECKS_H_
