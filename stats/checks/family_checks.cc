#include "stats/checks/family_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernels/exact/number_format.h"
#include "stats/checks/extreme_checks.h"
#include "stats/interruption.h"

namespace gammad::stats {
namespace {

// How often a value occurs, and the value.
using Run = std::pair<uint64_t, double>;

// The few commonest values, and the two at either end, where clamps put them.
std::vector<Run> Suspects(std::span<const double> sorted) {
  constexpr size_t kCommonest = 8;
  std::vector<Run> common;
  std::vector<Run> ends;
  for (size_t begin = 0, end = 0, seen = 0; begin < sorted.size();
       begin = end) {
    InterruptionPoint(seen++);
    while (end < sorted.size() && sorted[end] == sorted[begin]) ++end;
    const Run run = {end - begin, sorted[begin]};
    if (ends.size() == 4) ends.erase(ends.begin() + 2);
    ends.push_back(run);
    if (run.first == 1) continue;
    common.insert(std::ranges::upper_bound(common, run, std::greater()), run);
    if (common.size() > kCommonest) common.pop_back();
  }
  common.insert(common.end(), ends.begin(), ends.end());
  return common;
}

}  // namespace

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
  Work exact = work;
  exact.dtype = Dtype::kF64;
  Check check = {"point mass", 1, "-", "no value is too common"};
  for (const auto& [times, x] : Suspects(sorted)) {
    if (std::isinf(x) || (x != 0 && std::abs(x) < format.SmallestNormal()))
      continue;
    const double error = std::abs(x) * WorkingError(work.dtype);
    const auto reach = static_cast<double>(
        error + format.Spacing(x) + precision.StepAt(std::abs(x) + error));
    const auto share = [&](double from, double to) {
      return ExpectedShares(exact, std::array{from, to})[1];
    };
    // gammad keeps a sample inside its bounds, where the dtype would overflow.
    const double own = std::max(
        share(x - reach, x + reach),
        ExpectedShares(work, std::array{x, std::nextafter(x, HUGE_VAL)})[1]);
    double allowed = kUneven * (own + UniformStep(work));
    if (x == 0) allowed += share(0, std::max(UnderflowOf(work), 0.0));
    // Any of the values could have been the one that stands out.
    const double p_value = static_cast<double>(work.count) *
                           AtLeast(times - 1, work.count, allowed);
    if (p_value >= check.p_value) continue;
    check = {check.name, p_value, absl::StrCat(times),
             absl::StrFormat("%s values (%s) equal %.17g, where the exact "
                             "distribution has at most %s",
                             Grouped(times),
                             Percent(static_cast<double>(times) /
                                     static_cast<double>(work.count)),
                             x, Percent(own))};
  }
  return check;
}

}  // namespace gammad::stats
