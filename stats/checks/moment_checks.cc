#include "stats/checks/moment_checks.h"

#include <array>
#include <cfloat>
#include <cmath>
#include <optional>

#include "absl/strings/str_format.h"
#include "boost/math/special_functions/binomial.hpp"
#include "boost/math/special_functions/polygamma.hpp"
#include "kernels/exact/exact.h"
#include "stats/gamma.h"
#include "stats/interruption.h"

namespace gammad::stats {
namespace {

// The skewness of a mean of fourth powers takes the twelfth moment.
constexpr unsigned kOrders = 12;

struct ExactMoments {
  Real mean = 0;
  Real deviation = 0;
  std::array<Real, kOrders + 1> standard{};  // In units of the deviation.
};

Real Choose(unsigned n, unsigned k) {
  return boost::math::binomial_coefficient<Real>(n, k);
}

ExactMoments FromCumulants(const Work& work) {
  const Real shape = ShapeOf(work);
  const auto cumulant = [&](unsigned order) {
    return work.log ? boost::math::polygamma(static_cast<int>(order) - 1, shape)
                    : shape * boost::math::factorial<Real>(order - 1);
  };
  const Real unit = std::sqrt(cumulant(2));
  ExactMoments exact = {work.log ? cumulant(1) + std::log(Real{ScaleOf(work)})
                                 : shape * ScaleOf(work),
                        work.log ? unit : unit * ScaleOf(work),
                        {1}};
  for (unsigned n = 2; n <= kOrders; ++n) {
    for (unsigned k = 2; k <= n; ++k) {
      exact.standard[n] += Choose(n - 1, k - 1) * cumulant(k) /
                           std::pow(unit, k) * exact.standard[n - k];
    }
  }
  return exact;
}

// Every value that can occur, unless they are so many that rounding moves the
// variance by less than 1e-7.
std::optional<std::vector<double>> FewValues(const Work& work) {
  const Format format = FormatOf(work.dtype);
  const double first = TailEdge(work, Tail::kLower, 1e-30);
  const double last = TailEdge(work, Tail::kUpper, 1e-30);
  std::vector<double> values;
  Real x = first - format.GapBelow(first);
  while (x <= last) {
    if (values.size() > 1 << 16) return std::nullopt;
    values.push_back(static_cast<double>(x));
    x += x < 0 ? format.GapBelow(-x) : format.Spacing(x);
  }
  return values;
}

ExactMoments FromValues(const Work& work, std::span<const double> values) {
  const std::vector<double> shares = ExpectedShares(work, values);
  // From a value among them, so that a narrow distribution keeps its digits.
  Real shift = 0;
  for (size_t i = 0; i < values.size(); ++i)
    shift += (values[i] - Real{values[0]}) * shares[i + 1];
  ExactMoments exact = {values[0] + shift};
  for (size_t i = 0; i < values.size(); ++i) {
    Real term = shares[i + 1];
    for (Real& moment : exact.standard) {
      moment += term;
      term *= values[i] - exact.mean;
    }
  }
  exact.deviation = std::sqrt(exact.standard[2]);
  for (unsigned n = 0; n <= kOrders; ++n)
    exact.standard[n] /= std::pow(exact.deviation, n);
  return exact;
}

// The chance that one value alone makes half of this excess in a sum of powers.
// That is how a heavy tail gives large errors, and no skewness accounts for it.
double OutlierChance(const Work& work, const ExactMoments& exact,
                     unsigned order, Real excess) {
  const Real reach =
      exact.deviation * std::pow(std::abs(excess) / 2, 1.0L / order);
  const std::vector<double> shares =
      ExpectedShares(work, std::array{static_cast<double>(exact.mean - reach),
                                      static_cast<double>(exact.mean + reach)});
  const bool lower_counts = (order % 2 == 0) == (excess > 0);
  return static_cast<double>(work.count) *
         ((excess > 0 ? shares.back() : 0) + (lower_counts ? shares[0] : 0));
}

// How far a sound sampler's own rounding can move a standard moment.
Real WorkingSlack(Dtype dtype, const ExactMoments& exact, unsigned order) {
  const Real shift =
      WorkingError(dtype) * std::abs(exact.mean) / exact.deviation;
  // That rounding is a bias or noise, and either adds only its square to the
  // variance.
  return (order == 2
              ? shift * shift
              : order * shift * std::sqrt(exact.standard[2 * order - 2])) +
         order * WorkingError(dtype) * std::abs(exact.standard[order]);
}

// The same for the rounding to decimal digits, by Minkowski's inequality.
Real SavingSlack(const SavedPrecision& precision, const ExactMoments& exact,
                 unsigned order) {
  const unsigned even = order + order % 2;
  const Real norm = std::pow(exact.standard[even], 1.0L / even);
  const Real error = precision.ErrorUpTo(exact.mean + norm * exact.deviation) /
                     exact.deviation;
  return std::pow(norm + error, order) - std::pow(norm, order);
}

void CheckOrder(const Work& work, const SavedPrecision& precision,
                const ExactMoments& exact, const CentralMoments& sample,
                unsigned order, Check& check) {
  const std::array<Real, 5> central = {1, 0, sample.second, sample.third,
                                       sample.fourth};
  Real found = 0;
  for (unsigned k = 0; k <= order; ++k) {
    found += Choose(order, k) * central[k] *
             std::pow(sample.mean - exact.mean, order - k);
  }
  const Real unit = std::pow(exact.deviation, order);
  const auto& moment = exact.standard;
  const Real wanted = moment[order];
  const Real variance = moment[2 * order] - wanted * wanted;
  if (!(variance > 0)) return;
  const Real count = work.count;
  const Real error = std::sqrt(variance / count);
  const Real skewness =
      (moment[3 * order] - 3 * wanted * variance - wanted * wanted * wanted) /
      (variance * error * count);

  // What rounding could explain does not count.
  const Real gap = found / unit - wanted;
  const Real slack = WorkingSlack(work.dtype, exact, order) +
                     SavingSlack(precision, exact, order);
  const Real excess = std::copysign(std::max(std::abs(gap) - slack, 0.0L), gap);
  check.p_value =
      std::min(1.0, SumTail(static_cast<double>(excess / error),
                            static_cast<double>(skewness)) +
                        OutlierChance(work, exact, order, excess * count));
  check.figure = std::abs(gap / error) < 1000
                     ? absl::StrFormat("%+.1f", gap / error)
                     : absl::StrFormat("%+.1e", gap / error);
  check.detail =
      absl::StrFormat("%.7g where %.7g is expected: %s standard errors",
                      order == 1 ? sample.mean : found,
                      order == 1 ? exact.mean : wanted * unit, check.figure);
}

}  // namespace

CentralMoments CentralMoments::Of(std::span<const double> values) {
  // Both passes add differences, which keep the digits of a narrow sample.
  const Real origin = values[values.size() / 2];
  Real sum = 0;
  for (const double x : values) sum += x - origin;
  const Real count = values.size();
  CentralMoments moments = {origin + sum / count};
  for (size_t i = 0; i < values.size(); ++i) {
    InterruptionPoint(i);
    const Real z = values[i] - moments.mean;
    moments.second += z * z;
    moments.third += z * z * z;
    moments.fourth += z * z * z * z;
  }
  return {moments.mean, moments.second / count, moments.third / count,
          moments.fourth / count};
}

CentralMoments CentralMoments::Of(const Moments& moments) {
  const Real count = moments.count;
  const Real second = moments.variance.value_or(0) * (count - 1) / count;
  return {moments.mean.value_or(HUGE_VAL), second,
          moments.skewness.value_or(0) * second * std::sqrt(second),
          (moments.excess_kurtosis.value_or(0) + 3) * second * second};
}

std::vector<Check> CheckMoments(const Work& work, const CentralMoments& sample,
                                const SavedPrecision& precision) {
  std::vector<Check> checks = {
      {"mean"}, {"variance"}, {"third moment"}, {"fourth moment"}};
  const std::vector<double> finite =
      ExpectedShares(work, std::array{-DBL_MAX, DBL_MAX});
  if (!std::isfinite(sample.mean) || finite.front() + finite.back() > 1e-31)
    return checks;
  const auto values = FewValues(work);
  const ExactMoments exact =
      values ? FromValues(work, *values) : FromCumulants(work);
  for (unsigned order = 1; order <= checks.size(); ++order)
    CheckOrder(work, precision, exact, sample, order, checks[order - 1]);
  return checks;
}

}  // namespace gammad::stats
