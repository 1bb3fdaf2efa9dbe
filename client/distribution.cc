#include "client/distribution.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "boost/math/special_functions/gamma.hpp"
#include "client/number_format.h"

namespace gammad {
namespace {

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

constexpr double kLargest = std::numeric_limits<double>::max();

struct Tails {
  Real below;
  Real above;
};

// Temme's uniform expansion, to its second term: within 1e-12 from shape 1e4
// on. Boost's series grow slow there, and fail to converge by 1e11.
Tails TemmeTails(Real shape, Real x) {
  const Real mu = (x - shape) / shape;
  const Real eta = std::copysign(std::sqrt(-2 * boost::math::log1pmx(mu)), mu);
  Real c0 = -1.0L / 3 + eta * (1.0L / 12 + eta * (-2.0L / 135 + eta / 864));
  Real c1 = -1.0L / 540 + eta * (-1.0L / 288 + eta / 378);
  if (std::abs(eta) > 0.005L) {
    c0 = 1 / mu - 1 / eta;
    c1 = 1 / (eta * eta * eta) - (1 / mu + 1) / (mu * mu) - 1 / (12 * mu);
  }
  const Real z = eta * std::sqrt(shape / 2);
  const Real rest = std::exp(-z * z) /
                    std::sqrt(2 * std::numbers::pi_v<Real> * shape) *
                    (c0 + c1 / shape);
  return {std::erfc(-z) / 2 - rest, std::erfc(z) / 2 + rest};
}

// At scale 1. x may have underflowed, where its logarithm has not.
Tails GammaTails(Real shape, Real x, Real log_x) {
  if (x > 2 * shape + 12000) return {1, 0};
  if (shape >= 1e4) return x < shape / 4 ? Tails{0, 1} : TemmeTails(shape, x);
  if (log_x < -50) {
    const Real log_below =
        shape * log_x - (shape < 1 ? std::log1p(boost::math::tgamma1pm1(shape))
                                   : boost::math::lgamma(shape + 1));
    return {std::exp(log_below), -std::expm1(log_below)};
  }
  // Below the smallest f64, and where Boost's gamma function would overflow.
  if (shape > 1000 && x < shape / 8) return {0, 1};
  if (x < shape && shape > 1) {
    const Real below = boost::math::gamma_p(shape, x);
    return {below, 1 - below};
  }
  const Real above = boost::math::gamma_q(shape, x);
  return {above < 0.9L ? 1 - above : boost::math::gamma_p(shape, x), above};
}

// Exact samples below this are delivered below the edge.
Real Threshold(Dtype dtype, double edge) {
  if (edge == -kInfinity) return -kInfinity;
  const Format format = FormatOf(dtype);
  const Real value = format.Ceil(edge);
  const Real midpoint = format.MidpointBelow(value);
  if (SizeOf(dtype) > 2) return midpoint;
  // These round twice: the f32 at the midpoint goes to the even side.
  const Format f32 = FormatOf(Dtype::kF32);
  const bool even = std::fmod(value / format.GapBelow(value), 2) == 0;
  return f32.MidpointBelow(
      even ? midpoint : f32.Ceil(std::nextafter(midpoint, kInfinity)));
}

Tails TailsAt(const Spec& spec, Real threshold) {
  if (spec.log) {
    const Real log_x = threshold - std::log(Real{spec.scale});
    return GammaTails(spec.shape, std::exp(log_x), log_x);
  }
  if (threshold <= 0) return {0, 1};
  return GammaTails(spec.shape, threshold / spec.scale,
                    std::log(threshold / spec.scale));
}

// Halfway between two f64s in their order, so that any search ends in 64 steps.
double Between(double low, double high) {
  const auto flip = [](int64_t bits) {
    return bits < 0 ? std::numeric_limits<int64_t>::min() - bits : bits;
  };
  return std::bit_cast<double>(flip(std::midpoint(
      flip(std::bit_cast<int64_t>(low)), flip(std::bit_cast<int64_t>(high)))));
}

// A value in [low, high] with this share of the exact samples below it.
double Quantile(const Spec& spec, Real share, double low, double high) {
  while (true) {
    const double middle = Between(low, high);
    if (middle == low) return high;
    const Real below = TailsAt(spec, middle).below;
    if (std::abs(below - share) < 1e-10L) return middle;
    (below < share ? low : high) = middle;
  }
}

}  // namespace

std::vector<double> ExpectedShares(const Spec& spec,
                                   std::span<const double> edges) {
  std::vector<double> shares;
  Tails left = {0, 1};
  for (size_t i = 0; i <= edges.size(); ++i) {
    const Tails right = i < edges.size()
                            ? TailsAt(spec, Threshold(spec.dtype, edges[i]))
                            : Tails{1, 0};
    shares.push_back(std::max(
        0.0,
        static_cast<double>(left.below < 0.5L ? right.below - left.below
                                              : left.above - right.above)));
    left = right;
  }
  return shares;
}

double TailEdge(const Spec& spec, Tail tail, double share) {
  double low = spec.log ? -kLargest : 0;
  double high = kLargest;
  for (double middle = 0; (middle = Between(low, high)) != low;) {
    const Tails tails = TailsAt(spec, middle);
    const bool before =
        tail == Tail::kLower ? tails.below < share : tails.above > share;
    (before ? low : high) = middle;
  }
  return static_cast<double>(FormatOf(spec.dtype).Ceil(high));
}

std::vector<double> EqualProbabilityEdges(const Spec& spec, int bins) {
  const size_t count = std::clamp<int>(bins, 1, kMaxBins);
  std::vector<double> edges(count + 1, kLargest);
  edges.front() = spec.log ? -kLargest : 0;
  // Each search lies between two earlier results.
  for (size_t step = std::bit_floor(count); step != 0; step /= 2) {
    for (size_t i = step; i < count; i += 2 * step) {
      edges[i] = Quantile(spec, static_cast<Real>(i) / count, edges[i - step],
                          edges[std::min(i + step, count)]);
    }
  }
  for (size_t i = 1; i < count; ++i)
    edges[i] = static_cast<double>(FormatOf(spec.dtype).Ceil(edges[i]));
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace gammad
