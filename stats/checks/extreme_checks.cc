#include "stats/checks/extreme_checks.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "absl/strings/str_format.h"
#include "kernels/exact/number_format.h"

namespace gammad::stats {
namespace {

// Whether the density stays above 0 near 0, as gamma's does up to shape 1. A
// small sample is then about a power of one uniform, which may be 0.
bool ReachesZero(const Work& work) {
  if (HasCounts(work) || MayBeNegative(work)) return false;
  const std::vector<double> shares =
      ExpectedShares(Unrounded(work), std::array{1e-60, 2e-60});
  return shares[0] > 0 && shares[1] <= shares[0] * (1 + 1e-9);
}

}  // namespace

double UnderflowOf(const Work& work) {
  if (MayBeNegative(work)) return -DBL_MAX;
  const size_t k = OperandNamed(work.distribution, "scale");
  const double scale = k < InfoOf(work.distribution).parameters().size()
                           ? work.operands[k].scalar
                           : 2;
  return 2 * (SizeOf(work.dtype) == 8 ? DBL_MIN : FLT_MIN) *
         std::max(scale, 1.0);
}

ExtremeChecks::ExtremeChecks(const Work& work, const SavedPrecision& precision)
    : work_(Marginal(work)),
      precision_(precision),
      underflow_(UnderflowOf(work)),
      reaches_zero_(ReachesZero(work_)) {}

double ExtremeChecks::Chance(Tail tail, double x) const {
  // The tails count the infinities, which a narrow dtype has by right.
  if (std::isinf(x)) return 1;
  const bool lower = tail == Tail::kLower;
  const bool underflowed = x <= underflow_;
  if (underflowed && !lower) return 1;
  x = std::max(x, underflow_);

  // The most ordinary exact value that could have been delivered as x.
  const double error = std::abs(x) * WorkingError(work_.dtype);
  const Real spacing = FormatOf(work_.dtype).Spacing(x);
  const Real step = precision_.StepAt(std::abs(x) + error);
  // A saved value was rounded to its dtype again when it was read.
  const Real reach = std::max<Real>(
      error + (step == 0 ? spacing / 2 : spacing + step / 2), DBL_TRUE_MIN);
  const std::vector<double> shares = ExpectedShares(
      Unrounded(work_),
      std::array{static_cast<double>(lower ? x + reach : x - reach)});
  double share = lower ? shares.front() : shares.back();
  // gammad keeps a sample inside its bounds, where the dtype would overflow.
  if (std::ilogb(std::abs(x) + spacing) > FormatOf(work_.dtype).max_exponent)
    share += ShareBetween(work_, x, std::nextafter(x, HUGE_VAL));
  // A uniform number may be exactly 0, and a uniform then lies on its bound.
  const bool in_bounds = IsUniform(work_) &&
                         x + reach >= work_.operands[0].scalar &&
                         x - reach <= work_.operands[1].scalar;
  if (in_bounds || (underflowed && reaches_zero_)) share += UniformStep(work_);
  return std::min(1.0, share * static_cast<double>(work_.count));
}

Check ExtremeChecks::Run(Tail tail, double extreme) const {
  const double chance = Chance(tail, extreme);
  return {tail == Tail::kLower ? "smallest value" : "largest value", chance,
          absl::StrFormat("%.2g", chance),
          absl::StrFormat("%.7g, which %s values reach with a probability of "
                          "at most %.2g",
                          extreme, Grouped(work_.count), chance)};
}

std::vector<Check> ExtremeChecks::RunOnSorted(
    std::span<const double> sorted) const {
  // A zero that a uniform explains must not hide the value above it.
  double smallest = sorted.front();
  const auto next = std::ranges::upper_bound(sorted, underflow_);
  if (next != sorted.end() &&
      Chance(Tail::kLower, *next) < Chance(Tail::kLower, smallest)) {
    smallest = *next;
  }
  return {Run(Tail::kLower, smallest), Run(Tail::kUpper, sorted.back())};
}

std::span<const double> ExtremeChecks::Trim(std::span<const double> sorted,
                                            double least) const {
  const auto too_low = [&](double x) {
    return Chance(Tail::kLower, x) < least;
  };
  const auto next = std::ranges::upper_bound(sorted, underflow_);
  auto begin = std::partition_point(next, sorted.end(), too_low);
  if (begin == next && !too_low(sorted.front())) begin = sorted.begin();
  if (std::isinf(sorted.back())) return {begin, sorted.end()};
  return {begin, std::partition_point(begin, sorted.end(), [&](double x) {
            return Chance(Tail::kUpper, x) >= least;
          })};
}

}  // namespace gammad::stats
