// Let N be the Poisson count, and M the most terms whose sum stays below x. The
// variate is below x just when N is at most M, and the two are independent. So
// a tail is a sum over either of them, of its probability times a tail of the
// other. The sum over the narrower one has few terms, or else smooth ones, of
// which every few give the same sum.

#include "kernels/exact/mixture_tails.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "boost/math/special_functions/factorials.hpp"

namespace gammad {
namespace {

Real PoissonProbability(Real count, Real mean, Real log_mean) {
  if (count < 100) {
    return std::exp(static_cast<double>(count * log_mean - mean)) /
           boost::math::unchecked_factorial<double>(
               static_cast<unsigned>(count));
  }
  const Real square = count * count;
  const Real stirling = (1 - (1 - 2 / (7 * square)) / (30 * square)) / 12;
  return std::exp(static_cast<double>(
             count * Log1pMinus((mean - count) / count) - stirling / count)) /
         std::sqrt(2 * std::numbers::pi_v<Real> * count);
}

// Of terms that have one peak, which is near `start`.
template <typename Term>
Real SumAround(Real start, Real stride, Term term) {
  Real sum = term(start);
  for (const Real step : {stride, -stride}) {
    for (int i = 1; start + i * step >= 0; ++i) {
      const Real next = term(start + i * step);
      sum += next;
      if (!(next > 1e-14L * sum)) break;
    }
  }
  return sum * stride;
}

// The gamma distribution with the same mean and variance, and with `shifted`
// the same skewness. It is off by about 1 / sqrt(mean), or else 1 / mean.
Tails MatchedTails(const GammaMixture& mixture, bool shifted, Real x,
                   Real log_x) {
  const auto& [mean, base, step] = mixture;
  const Real first = base + mean * step;
  const Real second = base + mean * step * (step + 1);
  if (!shifted) {
    const Real scale = second / first;
    return GammaTails(first / scale, x / scale, log_x - std::log(scale));
  }
  const Real scale = (base + (second - base) * (step + 2) / 2) / second;
  const Real shape = second / (scale * scale);
  const Real at = std::max(shape + (x - first) / scale, 0.0L);
  return GammaTails(shape, at, std::log(at));
}

// The logarithm of the scale under which x would be the mean, if the counts are
// tilted to match. Their mean is then where the terms of a tail peak.
Real SaddleOf(const GammaMixture& mixture, Real x, Real log_x) {
  const auto& [mean, base, step] = mixture;
  const auto log_over = [&](Real y) {
    return std::isnormal(x / y) ? std::log(x / y) : log_x - std::log(y);
  };
  Real tilt = log_over(mean * step) / (1 + step);
  if (base == 0) return tilt;
  // Newton's method comes down to it from above, as the function is convex.
  tilt = std::min(tilt, log_over(base));
  for (int i = 0; i < 6; ++i) {
    const Real terms = mean * step * std::exp(step * tilt);
    tilt -=
        (tilt - log_over(base + terms)) / (1 + step * terms / (base + terms));
  }
  return tilt;
}

}  // namespace

Tails MixtureTails(const GammaMixture& mixture, Real x, Real log_x) {
  const Real mean = mixture.mean;
  const auto given = [&](Real count) {
    const Real shape = mixture.base + mixture.step * count;
    return shape == 0 ? Tails::Certain(true) : QuickGammaTails(shape, x, log_x);
  };
  if (std::isinf(x)) return {1, 0};
  if (mean == 0) return given(0);
  // From here on, an f64 cannot tell one term more.
  if (mean > 1e16L) return MatchedTails(mixture, false, x, log_x);

  const Real tilt = SaddleOf(mixture, x, log_x);
  const Real peak = std::floor(mean * std::exp(mixture.step * tilt));
  // The chance of so many terms is far below the smallest f64.
  if (peak > 2 * mean + 3000) return {1, 0};
  const Real variance_of_n = peak + 1;
  const Real variance_of_m = (1 + mixture.base + mixture.step * (peak + 1)) /
                             (mixture.step * mixture.step);
  const bool over_n = variance_of_n < 4 * variance_of_m;
  // The probabilities of M are differences, which would lose too many digits.
  if (!over_n && mean > 1e10L && variance_of_m > 4)
    return MatchedTails(mixture, true, x, log_x);

  // This stride changes the sum by less than 1e-13 of it.
  const Real width = 1 / std::sqrt(1 / variance_of_n + 1 / variance_of_m);
  const Real stride = peak < 30 ? 1 : std::max(std::floor(width / 1.4L), 1.0L);
  const Real log_mean = std::log(mean);
  const auto sum = [&](Real Tails::*tail) {
    if (over_n) {
      return SumAround(peak, stride, [&](Real n) {
        return PoissonProbability(n, mean, log_mean) * given(n).*tail;
      });
    }
    const Real of_no_terms = tail == &Tails::above ? given(0).above : 0;
    return of_no_terms + SumAround(peak, stride, [&](Real m) {
             return ShareBetween(given(m + 1), given(m)) *
                    QuickGammaTails(m + 1, mean, log_mean).Swapped().*tail;
           });
  };
  // The tail away from the mean is the smaller, unless the shape is tiny.
  const bool lower = tilt < 0;
  const Real outer = sum(lower ? &Tails::below : &Tails::above);
  const Real inner =
      outer < 0.9L ? 1 - outer : sum(lower ? &Tails::above : &Tails::below);
  const Tails tails = {outer / (outer + inner), inner / (outer + inner)};
  return lower ? tails : tails.Swapped();
}

}  // namespace gammad
