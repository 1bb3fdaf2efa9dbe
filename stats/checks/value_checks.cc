#include "stats/checks/value_checks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "boost/sort/pdqsort/pdqsort.hpp"
#include "kernels/exact/exact.h"
#include "kernels/exact/number_format.h"
#include "stats/checks/extreme_checks.h"
#include "stats/gamma.h"
#include "stats/interruption.h"

namespace gammad::stats {
namespace {

// Sound samplers have up to four times the ideal number of ties, since each of
// their steps rounds. This is well beyond that.
constexpr double kCoarser = 16;

// Calls visit(value, how often it occurs), in rising order.
template <typename Visit>
void ForEachDistinct(std::span<const double> sorted, Visit visit) {
  uint64_t visited = 0;
  for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    InterruptionPoint(visited++);
    while (end < sorted.size() && sorted[end] == sorted[begin]) ++end;
    visit(sorted[begin], uint64_t{end - begin});
  }
}

// Returns how many values it moved. Unlike std::partition it has no branch to
// mispredict.
template <typename Predicate>
size_t MoveToFront(std::span<double> values, Predicate is) {
  size_t moved = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    InterruptionPoint(i);
    const double x = values[i];
    values[i] = values[moved];
    values[moved] = x;
    moved += is(x) ? 1 : 0;
  }
  return moved;
}

// How many of the dtype's values lie from one normal number to another.
double StepsBetween(const Format& format, double low, double high) {
  const auto bits = [](double x) {
    return std::bit_cast<uint64_t>(std::abs(x));
  };
  const uint64_t span =
      (low < 0) != (high < 0)
          ? bits(low) + bits(high)
          : std::max(bits(low), bits(high)) - std::min(bits(low), bits(high));
  return static_cast<double>(span >> (53 - format.digits)) + 1;
}

// The share of values that equal an earlier one, at this many values a place.
double TiedShare(double load) {
  return load < 1e-6 ? load / 2 : 1 + std::expm1(-load) / load;
}

// The most of that which the exact distribution explains, by some of the
// values.
double ExactTiedShare(const Work& work, std::span<const double> sorted,
                      const SavedPrecision& precision) {
  constexpr size_t kSome = 256;
  const Format format = FormatOf(work.dtype);
  const auto count = static_cast<double>(sorted.size());
  // The values may begin with a heap of zeros.
  if (sorted.front() >= 0) {
    sorted = {std::ranges::upper_bound(sorted, format.SmallestNormal()),
              sorted.end()};
  }
  const Work exact = Unrounded(Marginal(work));
  double sum = 0;
  for (size_t i = 0; i < kSome; ++i) {
    InterruptionPoint();
    const double x = sorted[(2 * i + 1) * sorted.size() / (2 * kSome)];
    if (x == 0 || std::isinf(x)) continue;
    const auto step =
        static_cast<double>(std::max(format.Spacing(x), precision.StepAt(x)));
    const double share = ShareBetween(exact, x - step, x + step) / 2;
    sum += TiedShare(kCoarser * count * share);
  }
  return sum / kSome;
}

// The exact share that is below x, which need not be an f64.
double ShareBelow(Work work, Real x) {
  work.dtype = Dtype::kF64;
  work.log = true;
  return ExpectedShares(work, std::array{static_cast<double>(std::log(x))})[0];
}

// How often a value occurs, and the value.
using Run = std::pair<uint64_t, double>;

// The few commonest values, and the two at either end, where clamps put them.
std::vector<Run> Suspects(std::span<const double> sorted) {
  constexpr size_t kCommonest = 8;
  std::vector<Run> common;
  std::vector<Run> ends;
  ForEachDistinct(sorted, [&](double x, uint64_t times) {
    const Run run = {times, x};
    if (ends.size() == 4) ends.erase(ends.begin() + 2);
    ends.push_back(run);
    if (times == 1) return;
    common.insert(std::ranges::upper_bound(common, run, std::greater()), run);
    if (common.size() > kCommonest) common.pop_back();
  });
  common.insert(common.end(), ends.begin(), ends.end());
  return common;
}

}  // namespace

Real ZeroEdge(Dtype dtype, const SavedPrecision& precision) {
  return std::max(FormatOf(dtype).Spacing(0), precision.StepAt(0)) / 2;
}

void Sort(std::vector<double>& values) {
  // Each piece is cut in two until one sort of it takes a fraction of a second.
  constexpr size_t kAtOnce = 1 << 22;
  std::vector<std::span<double>> pieces = {values};
  while (!pieces.empty()) {
    InterruptionPoint();
    const std::span<double> piece = pieces.back();
    pieces.pop_back();
    if (piece.size() <= kAtOnce) {
      boost::sort::pdqsort_branchless(piece.begin(), piece.end());
      continue;
    }
    std::array<double, 255> some{};
    for (size_t i = 0; i < some.size(); ++i)
      some[i] = piece[i * piece.size() / some.size()];
    std::ranges::sort(some);
    const double pivot = some[some.size() / 2];
    const size_t below =
        MoveToFront(piece, [pivot](double x) { return x < pivot; });
    const size_t equal = MoveToFront(piece.subspan(below),
                                     [pivot](double x) { return x == pivot; });
    pieces.push_back(piece.first(below));
    pieces.push_back(piece.subspan(below + equal));
  }
}

Ties CountTies(std::span<const double> sorted) {
  Ties ties;
  double count = 0;
  double pairs = 0;
  ForEachDistinct(sorted, [&](double x, uint64_t times) {
    ++ties.distinct;
    if (x == 0 || std::isinf(x)) return;
    count += static_cast<double>(times);
    pairs += static_cast<double>(times * (times - 1));
  });
  ties.chance = pairs == 0 ? 0 : pairs / (count * (count - 1));
  return ties;
}

// The density comes from the sample itself, a stretch at a time, so that wrong
// parameters do not pass for ties.
Check CheckDuplicates(const Work& work, std::span<const double> sorted,
                      const SavedPrecision& precision) {
  const Dtype dtype = work.dtype;
  constexpr uint64_t kDistinctInStretch = 256;
  const Format format = FormatOf(dtype);
  const double smallest = format.SmallestNormal();
  // One uniform may be all that a sample is made of.
  const double uniform_load =
      UniformStep(work) * static_cast<double>(sorted.size());
  uint64_t count = 0;
  uint64_t found = 0;
  double ideal = 0;
  double allowed = 0;
  struct {
    double low, high, count;
    double step;  // Of the decimal numbers that its values were saved as, or 0.
    uint64_t distinct;
  } stretch = {};
  const auto end_stretch = [&] {
    const double load =
        stretch.count / (stretch.step == 0
                             ? StepsBetween(format, stretch.low, stretch.high)
                             : (stretch.high - stretch.low) / stretch.step + 1);
    ideal += stretch.count * TiedShare(load);
    allowed += stretch.count * TiedShare(kCoarser * (load + uniform_load));
    stretch = {};
  };
  ForEachDistinct(sorted, [&](double x, uint64_t times) {
    if (std::abs(x) <= smallest || std::isinf(x)) return;
    // Decimal numbers are evenly spaced, where the values may thin out fast.
    const auto step = static_cast<double>(precision.StepAt(x));
    if (step != stretch.step ||
        (step != 0 && x > (x < 0 ? stretch.low / 4 : 4 * stretch.low)) ||
        (x > 0 && stretch.low < 0))
      end_stretch();
    if (stretch.distinct++ == 0) stretch.low = x;
    stretch.step = step;
    stretch.high = x;
    stretch.count += static_cast<double>(times);
    count += times;
    found += times - 1;
    if (stretch.distinct == kDistinctInStretch) end_stretch();
  });
  end_stretch();
  if (count == 0) return {"duplicates"};
  if (work.distribution != kGamma && static_cast<double>(found) > allowed) {
    allowed = std::max(allowed, static_cast<double>(count) *
                                    ExactTiedShare(work, sorted, precision));
  }
  // Doubling the trials keeps the spread wide where nearly every value ties.
  return {"duplicates",
          AtLeast(found, 2 * count, allowed / static_cast<double>(2 * count)),
          absl::StrCat(found),
          absl::StrFormat("%s values equal another, where an ideal sampler has "
                          "%s",
                          Grouped(found),
                          ideal < 10 ? absl::StrFormat("%.2g", ideal)
                                     : Grouped(std::llround(ideal)))};
}

Check CheckResolution(Dtype dtype, std::span<const double> sorted,
                      const SavedPrecision& precision, double grid) {
  constexpr int kUnused = 8;
  const Format format = FormatOf(dtype);
  const double smallest = format.SmallestNormal();
  std::array<uint64_t, 54> by_width{};
  uint64_t distinct = 0;
  uint64_t coarse = 0;
  ForEachDistinct(sorted, [&](double value, uint64_t) {
    const double x = std::abs(value);
    if (x < smallest || std::isinf(x)) return;
    const int width =
        53 - std::countr_zero(std::bit_cast<uint64_t>(x) | uint64_t{1} << 52);
    ++by_width[width];
    ++distinct;
    const Real step = std::max<Real>(precision.StepAt(x), grid);
    const int saved = step == 0 ? format.digits
                                : std::min(format.digits, std::ilogb(x / step));
    coarse += width <= saved - kUnused ? 1 : 0;
  });
  if (SizeOf(dtype) == 2 || distinct == 0) return {"resolution"};
  const double p_value =
      AtLeast(coarse, distinct, std::ldexp(kCoarser, -kUnused));
  // The width that holds most of the coarse values if they stand out, or else
  // most of all.
  const uint64_t most = (p_value < 0.001 ? coarse : distinct) * 3 / 4;
  int width = 0;
  uint64_t within = 0;
  while (within <= most) within += by_width[++width];
  return {"resolution", p_value, absl::StrCat(width),
          absl::StrFormat("%s of the distinct values fit in %d bits, of the %d "
                          "that %s has",
                          Percent(within, distinct), width, format.digits,
                          NameOf(dtype))};
}

std::span<const double> WhereTiesAreRare(const Work& work,
                                         std::span<const double> sorted) {
  if (HasCounts(work) || sorted.empty()) return {};
  if (work.distribution == kGamma || MayBeNegative(work) || sorted.back() > 1)
    return sorted;
  return {sorted.begin(), std::ranges::upper_bound(sorted, 0.5)};
}

Check CheckPointMass(const Work& work, std::span<const double> sorted,
                     const SavedPrecision& precision) {
  // A sound sampler's steps of rounding make some values a few times as likely.
  constexpr double kUneven = 16;
  const Format format = FormatOf(work.dtype);
  const Work exact = Unrounded(work);
  Check check = {"point mass", 1, "-", "no value is too common"};
  for (const auto& [times, x] : Suspects(sorted)) {
    if (std::isinf(x) || (x != 0 && std::abs(x) < format.SmallestNormal()))
      continue;
    const double error = std::abs(x) * WorkingError(work.dtype);
    const auto reach = static_cast<double>(
        error + format.Spacing(x) + precision.StepAt(std::abs(x) + error));
    // gammad keeps a sample inside its bounds, where the dtype would overflow.
    const double own =
        std::max(ShareBetween(exact, x - reach, x + reach),
                 ShareBetween(work, x, std::nextafter(x, HUGE_VAL)));
    double allowed = kUneven * (own + UniformStep(work));
    if (x == 0)
      allowed += ShareBetween(exact, 0, std::max(UnderflowOf(work), 0.0));
    // Any of the values could have been the one that stands out.
    const double p_value = static_cast<double>(work.count) *
                           AtLeast(times - 1, work.count, allowed);
    if (p_value >= check.p_value) continue;
    check = {check.name, p_value, absl::StrCat(times),
             absl::StrFormat("%s values (%s) equal %.17g, where the exact "
                             "distribution has at most %s",
                             Grouped(times), Percent(times, work.count), x,
                             Percent(own))};
  }
  return check;
}

Check CheckFloor(const Work& work, std::span<const double> sorted,
                 const SavedPrecision& precision) {
  const auto run = [](std::span<const double> values) -> uint64_t {
    return values.empty()
               ? 0
               : std::ranges::upper_bound(values, values[0]) - values.begin();
  };
  const double floor = sorted.front();
  const uint64_t times = run(sorted);
  // On a coarse grid the next value is as common.
  if (floor == 0 || std::isinf(floor) || times == sorted.size() ||
      times <= 4 * run(sorted.subspan(times))) {
    return {"floor", 1, "-", "no heap at the smallest value"};
  }
  const Format format = FormatOf(work.dtype);
  const double error = floor * WorkingError(work.dtype);
  const Real half_step =
      std::max(format.Spacing(floor), precision.StepAt(floor + error)) / 2;
  const Work exact = Unrounded(work);
  const auto share_within = [&](Real reach) {
    return ShareBetween(exact, static_cast<double>(floor - reach - error),
                        static_cast<double>(floor + reach + error));
  };
  const double allowed = share_within(half_step) +
                         kCoarser * (share_within(format.Spacing(floor) / 2) +
                                     WorkingStep(work.dtype));
  return {
      "floor", AtLeast(times - 1, work.count, allowed), absl::StrCat(times),
      absl::StrFormat(
          "%s values (%s) equal the smallest, %.6g; the exact distribution has "
          "%s at or below it, and %s round to zero",
          Grouped(times), Percent(times, work.count), floor,
          Percent(ShareBelow(work, floor + half_step)),
          Percent(ShareBelow(work, ZeroEdge(work.dtype, precision))))};
}

Check CheckZeros(const Work& work, std::span<const double> sorted,
                 const SavedPrecision& precision) {
  const uint64_t zeros = std::ranges::upper_bound(sorted, 0.0) - sorted.begin();
  // A sampler may underflow a few steps before its last, and before it scales.
  const Real edge = FormatOf(work.dtype).Spacing(0) / 2;
  // With fixed decimals the share of zeros is a bin of chi-squared, which
  // allows for the dtype's rounding exactly. Here that edge may be a little
  // higher.
  constexpr double kSavedZeros = 1.01;
  const double fewest = ShareBelow(work, edge / kCoarser);
  const double most =
      ShareBelow(work, edge * kCoarser * std::max(ScaleOf(work), 1.0) +
                           precision.StepAt(0) / 2 * kSavedZeros) +
      WorkingStep(work.dtype);
  return {"zeros",
          std::min(1.0, 2 * std::min(AtLeast(zeros, work.count, most),
                                     AtMost(zeros, work.count, fewest))),
          absl::StrCat(zeros),
          absl::StrFormat(
              "%s values (%s) are 0, where %s are expected", Grouped(zeros),
              Percent(zeros, work.count),
              Percent(ShareBelow(work, ZeroEdge(work.dtype, precision))))};
}

}  // namespace gammad::stats
