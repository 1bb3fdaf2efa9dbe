#include "kernels/exact/tails.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numbers>
#include <numeric>
#include <vector>

#include "boost/math/quadrature/gauss.hpp"
#include "boost/math/special_functions/beta.hpp"
#include "boost/math/special_functions/gamma.hpp"
#include "kernels/arithmetic/constants.h"
#include "kernels/exact/exact.h"
#include "kernels/exact/mixture_tails.h"

namespace gammad {
namespace exact {
// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "distributions/all-inl.h"
// clang-format on
}  // namespace exact

namespace {

constexpr Real kEndless = std::numeric_limits<Real>::infinity();

// At absurd parameters, a rough tail is better than an exception.
namespace policies = boost::math::policies;
using Lenient =
    policies::policy<policies::overflow_error<policies::ignore_error>,
                     policies::domain_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>,
                     policies::rounding_error<policies::ignore_error>>;

Tails NormalTails(Real z) {
  const Real scaled = z / std::numbers::sqrt2_v<Real>;
  return {std::erfc(-scaled) / 2, std::erfc(scaled) / 2};
}

// Lugannani and Rice's saddlepoint formula: within 1e-9 when both are above
// 1e5.
Tails LargeBetaTails(Real a, Real b, Real x) {
  const Real p = a / (a + b);
  const Real q = b / (a + b);
  if (x < p / 2 || x - p > q / 2) return Tails::Certain(x > p);
  const Real w = std::copysign(std::sqrt(-2 * (a * Log1pMinus((x - p) / p) +
                                               b * Log1pMinus((p - x) / q))),
                               x - p);
  const Real u = (x - p) * std::sqrt((a + b) / (p * q));
  const Real skew =
      std::abs(u) < 1e-5L ? (q - p) / (3 * std::sqrt(a * q)) : 1 / w - 1 / u;
  const Real rest =
      skew * std::exp(-w * w / 2) / std::sqrt(2 * std::numbers::pi_v<Real>);
  const Tails normal = NormalTails(w);
  return {normal.below + rest, normal.above - rest};
}

// At the point with these odds, which are at most 1.
Tails LowBetaTails(Real a, Real b, Real odds, Real log_odds) {
  if (log_odds == -kEndless) return {0, 1};
  const Real x = odds / (1 + odds);
  if (std::min(a, b) > 1e5) return LargeBetaTails(a, b, x);
  if (a > 1e6 * std::max(b, 1.0L)) return {0, 1};
  if (b > 1e6 * std::max(a, 1.0L)) {
    const Real factor = b + (a - 1) / 2;
    return GammaTails(
        a, factor * std::log1p(odds),
        std::log(factor) +
            (log_odds < -50 ? log_odds : std::log(std::log1p(odds))));
  }
  if (log_odds < -100) {
    const auto log_factorial = [](Real n) {
      return boost::math::lgamma(n + 1);
    };
    const Real log_below =
        a * log_odds - std::log1p(a / b) +
        (log_factorial(a + b) - log_factorial(a) - log_factorial(b));
    return {std::exp(log_below), -std::expm1(log_below)};
  }
  const Real below = boost::math::ibeta(a, b, x, Lenient());
  return {below,
          below < 0.9L ? 1 - below : boost::math::ibetac(a, b, x, Lenient())};
}

Tails BetaTails(Real a, Real b, Real odds, Real log_odds) {
  return odds <= 1 ? LowBetaTails(a, b, odds, log_odds)
                   : LowBetaTails(b, a, 1 / odds, -log_odds).Swapped();
}

// The mass of gamma at scale 1 from x = origin * exp(from) to origin * exp(to),
// in a unit of its own. The density falls away from the origin, or hardly
// changes.
Real MassNear(Real shape, Real origin, Real from, Real to) {
  const Real reach = 50 / std::max(std::abs(origin - shape),
                                   std::sqrt(std::min(origin, shape)));
  from = std::clamp(from, -reach, reach);
  const Real step = (std::clamp(to, -reach, reach) - from) / 4;
  const auto density = [&](Real s) {
    return std::exp((shape - origin) * s - origin * (std::expm1(s) - s));
  };
  Real mass = 0;
  for (int i = 0; i < 4; ++i)
    mass += boost::math::quadrature::gauss<Real, 20>::integrate(
        density, from + i * step, from + (i + 1) * step);
  return mass;
}

}  // namespace

Exact::Exact(const Work& work, Real threshold)
    : work_(&work),
      x_(work.log ? std::exp(threshold) : threshold),
      log_x_(work.log        ? threshold
             : threshold > 0 ? std::log(threshold)
                             : -kEndless) {}

Exact Exact::At(Real x, Real log_x) const {
  Exact other = *this;
  other.x_ = x;
  other.log_x_ = log_x;
  return other;
}

Real Exact::operator[](size_t operand) const {
  return work_->row && operand == 0
             ? work_->row->at(work_->component.value_or(0))
             : work_->operands.at(operand).scalar;
}

Real Exact::RestOfRow() const {
  if (!work_->row) return (*this)[0] * (work_->width - 1);
  const auto own = work_->row->begin() + work_->component.value_or(0);
  return std::accumulate(work_->row->begin(), own, 0.0L) +
         std::accumulate(own + 1, work_->row->end(), 0.0L);
}

Exact Exact::Reciprocal() const {
  return At(x_ > 0 ? 1 / x_ : kEndless, -log_x_);
}

Exact Exact::Squared() const { return At(x_ * x_, 2 * std::log(std::abs(x_))); }

Exact Exact::Odds() const {
  const Real rest = work_->log ? -std::expm1(log_x_) : 1 - x_;
  return rest > 0 ? At(x_ / rest, log_x_ - std::log(rest))
                  : At(kEndless, kEndless);
}

Tails Exact::Symmetric(Tails of_square) const {
  const Tails left = {of_square.above / 2, (1 + of_square.below) / 2};
  return x_ < 0 ? left : left.Swapped();
}

Exact Exact::Over(Real scale) const {
  const Real log_x =
      work_->log ? log_x_ - std::log(scale) : std::log(x_ / scale);
  return At(work_->log ? std::exp(log_x) : x_ / scale, log_x);
}

Tails Exact::Gamma(Real shape, Real scale) const {
  if (log_x_ == -kEndless) return {0, 1};
  const Exact at = Over(scale);
  return GammaTails(shape, at.x_, at.log_x_);
}

Tails Exact::BetaPrime(Real a, Real b, Real scale) const {
  if (a == 0 || b == 0)
    return Tails::Certain(a == 0 ? log_x_ > -kEndless : log_x_ == kEndless);
  return BetaTails(a, b, x_ / scale, log_x_ - std::log(scale));
}

Tails Exact::Normal(Real mean, Real deviation) const {
  return deviation == 0 ? Tails::Certain(mean < x_)
                        : NormalTails((x_ - mean) / deviation);
}

Tails Exact::Uniform(Real low, Real high) const {
  const auto [bottom, top] =
      exact::LimitsWithin(work_->dtype, static_cast<double>(low),
                          exact::Before(static_cast<double>(high)));
  if (x_ <= std::max<Real>(low, bottom) || x_ >= high || x_ > top)
    return Tails::Certain(x_ > std::max<Real>(low, bottom));
  return {(x_ - low) / (high - low), (high - x_) / (high - low)};
}

Tails Exact::Poisson(Real mean) const {
  return x_ > 0 ? GammaTails(std::ceil(x_), mean, std::log(mean)).Swapped()
                : Tails::Certain(false);
}

Tails Exact::Binomial(Real n, Real own, Real other) const {
  if (x_ <= 0 || x_ > n) return Tails::Certain(x_ > n);
  const Real least = std::ceil(x_);
  return BetaTails(least, n - least + 1, own / other, std::log(own / other))
      .Swapped();
}

Tails Exact::NegativeBinomial(Real n, Real p) const {
  return x_ > 0
             ? BetaTails(n, std::ceil(x_), p / (1 - p), std::log(p / (1 - p)))
             : Tails::Certain(false);
}

Tails Exact::PoissonMixture(Real mean, Real base, Real step, Real scale) const {
  if (log_x_ == -kEndless) return {0, 1};
  const Exact at = Over(scale);
  return MixtureTails({mean, base, step}, at.x_, at.log_x_);
}

Tails Exact::TruncatedGamma(Real shape, Real low, Real high, Real scale) const {
  low = std::max(low, 0.0L);
  const Real own = work_->log ? log_x_ : x_;
  const Real from = work_->log ? std::log(low) : low;
  const Real to = work_->log ? std::log(high) : high;
  const auto [bottom, top] = exact::LimitsWithin(
      work_->dtype, static_cast<double>(from), static_cast<double>(to));
  if (own <= from || (own <= bottom && from > -kEndless)) return {0, 1};
  if (own >= to || (own > top && to < kEndless)) return {1, 0};

  const Tails left = At(low, std::log(low)).Gamma(shape, scale);
  const Tails here = Gamma(shape, scale);
  const Tails right = At(high, std::log(high)).Gamma(shape, scale);
  Tails mass = {ShareBetween(left, here), ShareBetween(here, right)};
  // In a narrow interval those differences cancel, and far out they underflow.
  if (!(mass.below + mass.above >
        1e-4L * std::min(left.above, right.below) + 1e-300L)) {
    const Real origin = std::clamp(shape * scale, low, high);
    const Real split = work_->log ? log_x_ - std::log(origin)
                                  : std::log1p((x_ - origin) / origin);
    mass = {MassNear(shape, origin / scale, std::log1p((low - origin) / origin),
                     split),
            MassNear(shape, origin / scale, split,
                     std::log1p((high - origin) / origin))};
  }
  return {mass.below / (mass.below + mass.above),
          mass.above / (mass.below + mass.above)};
}

Work Marginal(const Work& work) {
  if (!work.row || work.row->size() <= 3) return work;
  const Exact at(work, 0);
  const Real rest = at.RestOfRow();
  if (rest > kLargestF64) return work;
  // Two f64s hold every digit of the sum.
  const auto most = static_cast<double>(rest);
  Work marginal = work;
  marginal.row = std::make_shared<const std::vector<double>>(std::vector{
      static_cast<double>(at[0]), most, static_cast<double>(rest - most)});
  marginal.width = marginal.row->size();
  marginal.component = 0;
  return marginal;
}

Tails TailsAt(const Work& work, Real threshold) {
  const auto tails_of = []<typename D>(const Exact& at, D) -> Tails {
    if constexpr (requires { D::Tails(at); }) return D::Tails(at);
    return {0, 1};
  };
  switch (work.distribution) {
#define GAMMAD_ROW(number, Type) \
  case number:                   \
    return tails_of(Exact(work, threshold), exact::Type());
#include "distributions/rows.inc"
#undef GAMMAD_ROW
    default:
      return {0, 1};
  }
}

}  // namespace gammad
