#include "stats/audit/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "boost/math/special_functions/digamma.hpp"
#include "kernels/exact/number_format.h"
#include "stats/interruption.h"

namespace gammad::stats {

std::optional<Fit> FitGamma(std::span<const double> sorted, double censored,
                            Real limit) {
  const std::span known(std::ranges::upper_bound(sorted, censored),
                        sorted.end());
  if (known.empty() || known.front() == known.back() ||
      std::isinf(known.back()))
    return std::nullopt;
  const Real count = sorted.size();
  const Real hidden = 1 - known.size() / count;
  const auto mean = static_cast<double>(
      std::accumulate(known.begin(), known.end(), 0.0L) / count);

  // The log of the mean less the mean log, as terms that do not cancel.
  const double log_mean = std::log(mean);
  Real gap = 0;
  for (size_t i = 0; i < known.size(); ++i) {
    InterruptionPoint(i);
    const double x = known[i];
    const double step = (x - mean) / mean;
    gap += step - (step > -0.5 ? std::log1p(step) : std::log(x) - log_mean);
  }
  gap = gap / count + hidden * (log_mean - std::log(limit) - 1);

  // A censored value's log is on average 1 / shape below that of the limit.
  Real low = 1e-300L;
  Real high = 1e300L;
  for (int i = 0; i < 80; ++i) {
    const Real shape = std::sqrt(low * high);
    const Real expected = shape > 1e6
                              ? (1 + 1 / (6 * shape)) / (2 * shape)
                              : std::log(shape) - boost::math::digamma(shape);
    (expected - hidden / shape > gap ? low : high) = shape;
  }
  const Fit fit = {static_cast<double>(low), static_cast<double>(mean / low)};
  if (!std::isnormal(fit.scale)) return std::nullopt;
  return fit;
}

}  // namespace gammad::stats
