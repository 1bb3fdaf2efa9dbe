#ifndef GAMMAD_STATS_AUDIT_FIT_H_
#define GAMMAD_STATS_AUDIT_FIT_H_

#include <optional>
#include <span>

namespace gammad::stats {

struct Fit {
  double shape;
  double scale;
};

// The likeliest gamma distribution, from the mean and the mean log. Values up
// to `censored` count only as being below `limit`, which is far below the mean.
// Empty if the others are infinite, or all the same.
std::optional<Fit> FitGamma(std::span<const double> sorted, double censored,
                            long double limit);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_AUDIT_FIT_H_
