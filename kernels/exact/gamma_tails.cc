#include "kernels/exact/gamma_tails.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "boost/math/special_functions/gamma.hpp"

namespace gammad {
namespace {

// Boost would work in long double, whatever it is given.
using OwnPrecision =
    boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// Temme's uniform expansion, to its second term: within 1e-12 from shape 1e4
// on. Boost's series grow slow there, and fail to converge by 1e11.
template <typename Float>
Tails TemmeTails(Real shape, Real x) {
  const Real mu = (x - shape) / shape;
  const Real eta = std::copysign(std::sqrt(-2 * Log1pMinus(mu)), mu);
  Real c0 = -1.0L / 3 + eta * (1.0L / 12 + eta * (-2.0L / 135 + eta / 864));
  Real c1 = -1.0L / 540 + eta * (-1.0L / 288 + eta / 378);
  if (std::abs(eta) > 0.005L) {
    c0 = 1 / mu - 1 / eta;
    c1 = 1 / (eta * eta * eta) - (1 / mu + 1) / (mu * mu) - 1 / (12 * mu);
  }
  const auto z = static_cast<Float>(eta * std::sqrt(shape / 2));
  const Real rest = std::exp(-z * z) /
                    std::sqrt(2 * std::numbers::pi_v<Real> * shape) *
                    (c0 + c1 / shape);
  const Real outer =
      std::max<Real>(std::erfc(std::abs(z)) / 2 + (mu < 0 ? -rest : rest), 0);
  return mu < 0 ? Tails{outer, 1 - outer} : Tails{1 - outer, outer};
}

template <typename Float>
Tails TailsIn(Real shape, Real x, Real log_x) {
  if (log_x == -HUGE_VALL) return {0, 1};
  if (x > 2 * shape + 12000) return {1, 0};
  if (shape >= 1e4)
    return x < shape / 4 ? Tails{0, 1} : TemmeTails<Float>(shape, x);
  const auto a = static_cast<Float>(shape);
  const OwnPrecision own;
  if (log_x < -50) {
    const auto log_below = static_cast<Float>(
        shape * log_x - (a < 1 ? std::log1p(boost::math::tgamma1pm1(a, own))
                               : boost::math::lgamma(a + 1, own)));
    return {std::exp(log_below), -std::expm1(log_below)};
  }
  const auto at = static_cast<Float>(x);
  // Below the smallest f64, and where Boost's gamma function would overflow.
  if (a > 1000 && at < a / 8) return {0, 1};
  if (at < a && a > 1) {
    const Real below = boost::math::gamma_p(a, at, own);
    return {below, 1 - below};
  }
  const Real above = boost::math::gamma_q(a, at, own);
  return {above < 0.9L ? 1 - above : boost::math::gamma_p(a, at, own), above};
}

}  // namespace

Tails GammaTails(Real shape, Real x, Real log_x) {
  return TailsIn<Real>(shape, x, log_x);
}

Tails QuickGammaTails(Real shape, Real x, Real log_x) {
  // Boost's gamma function would leave the range of an f64.
  const bool wide = shape < 1e-300 || (shape > 160 && shape < 1e4 && x < 1);
  return wide ? TailsIn<Real>(shape, x, log_x)
              : TailsIn<double>(shape, x, log_x);
}

Real Log1pMinus(Real x) {
  // Boost's series takes hundreds of terms near 1.
  return std::abs(x) < 0.01L ? boost::math::log1pmx(x) : std::log1p(x) - x;
}

}  // namespace gammad
