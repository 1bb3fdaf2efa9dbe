#include "kernels/exact/edge_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <numeric>

#include "kernels/cpu/float_mode.h"
#include "kernels/exact/exact.h"
#include "kernels/exact/number_format.h"
#include "kernels/exact/tails.h"

namespace gammad {
namespace {

// The point that is this share of the way from a to b, or beyond them.
double Toward(double a, double b, double share) {
  const double ratio = b / a;
  return ratio > 2 || (ratio > 0 && ratio < 0.5) ? a * std::pow(ratio, share)
                                                 : a + (b - a) * share;
}

}  // namespace

double Deliverable(const Work& work, double x) {
  return static_cast<double>(
      FormatOf(work.dtype).Ceil(HasCounts(work) ? std::ceil(x) : x));
}

double LeastOf(const Work& work) {
  return MayBeNegative(work) ? -kLargestF64 : 0;
}

double Between(double low, double high) {
  const auto flip = [](int64_t bits) {
    return bits < 0 ? std::numeric_limits<int64_t>::min() - bits : bits;
  };
  return std::bit_cast<double>(flip(std::midpoint(
      flip(std::bit_cast<int64_t>(low)), flip(std::bit_cast<int64_t>(high)))));
}

EdgeSearch::EdgeSearch(const Work& work)
    : work_(Marginal(work)),
      tried_({{-HUGE_VAL, LeastOf(work)},
              {HUGE_VAL, Deliverable(work, kLargestF64)}}) {}

EdgeSearch::Point EdgeSearch::Try(double x) {
  const Tails tails = TailsAt(work_, x);
  const auto log_odds = static_cast<double>(
      std::log(std::max(tails.below, 0.0L) / std::max(tails.above, 0.0L)));
  return *tried_.insert({std::isnan(log_odds) ? HUGE_VAL : log_odds, x}).first;
}

double EdgeSearch::Find(Tail tail, double share, double within) {
  // If subnormal numbers counted as 0, a search among them would not end.
  const cpu::DefaultFloatMode mode;
  // Most distributions are about straight in the logarithm of the odds.
  const double wanted =
      (tail == Tail::kLower ? 1 : -1) * (std::log(share) - std::log1p(-share));
  const double close = std::log1p(within / std::min(share, 1 - share));
  const auto miss = [&](const Point& point) {
    return std::abs(point.log_odds - wanted);
  };
  const auto after = tried_.lower_bound({wanted, -HUGE_VAL});
  Point low = *std::prev(after);
  Point high = *after;
  // The secant goes through the two nearest points. Each time that it gains
  // little, as at a jump, twice as many halvings follow.
  Point best = miss(low) < miss(high) ? low : high;
  Point second = miss(low) < miss(high) ? high : low;
  for (int halvings = 0, penalty = 1; !(miss(best) < close);) {
    const double first = Deliverable(work_, std::nextafter(low.x, HUGE_VAL));
    if (first >= high.x) return high.x;
    double x =
        Toward(best.x, second.x,
               (wanted - best.log_odds) / (second.log_odds - best.log_odds));
    const bool secant = halvings == 0 && x > low.x && x < high.x;
    if (!secant) x = Between(low.x, high.x);
    const Point point = Try(std::max(0 - Deliverable(work_, -x), first));
    (point.log_odds < wanted ? low : high) = point;
    if (secant && !(miss(point) < miss(best) / 2)) {
      halvings = penalty;
      penalty *= 2;
    } else if (halvings != 0) {
      --halvings;
    }
    if (miss(point) <= miss(second)) second = point;
    if (miss(second) <= miss(best)) std::swap(best, second);
  }
  return best.x;
}

}  // namespace gammad
