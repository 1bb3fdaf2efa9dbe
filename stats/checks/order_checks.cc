#include "stats/checks/order_checks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "stats/interruption.h"

namespace gammad::stats {
namespace {

constexpr size_t kLevels = 64;

struct RankMoments {
  explicit RankMoments(const Ranks& ranks) {
    std::array<uint64_t, kLevels> counts{};
    for (const uint8_t rank : ranks) ++counts[rank];
    const auto about = [&](double centre, int power) {
      double sum = 0;
      for (size_t i = 0; i < kLevels; ++i)
        sum += counts[i] * std::pow(static_cast<double>(i) - centre, power);
      return sum / static_cast<double>(ranks.size());
    };
    mean = about(0, 1);
    deviation = std::sqrt(about(mean, 2));
    skewness = about(mean, 3) / std::pow(deviation, 3);
  }

  double mean;
  double deviation;
  double skewness;
};

// Of the correlations of a[i] with b[i + lag], the furthest from 0.
Check CheckLags(std::string name, const Ranks& a, const Ranks& b,
                std::span<const int> lags) {
  const RankMoments of_a(a);
  const RankMoments of_b(b);
  const size_t size = std::min(a.size(), b.size());
  Check check = {std::move(name), HUGE_VAL};
  double tried = 0;
  for (const int lag : lags) {
    InterruptionPoint();
    const size_t apart = std::abs(lag);
    if (apart > size / 2) continue;
    const auto pairs = static_cast<double>(size - apart);
    const double skewness = of_a.skewness * of_b.skewness / std::sqrt(pairs);
    // Nearly every value is then the same.
    if (!(std::abs(skewness) < 2)) continue;
    const uint8_t* const x = a.data() + (lag < 0 ? apart : 0);
    const uint8_t* const y = b.data() + (lag > 0 ? apart : 0);
    uint64_t sum_x = 0;
    uint64_t sum_y = 0;
    uint64_t products = 0;
    for (size_t i = 0; i < size - apart; ++i) {
      sum_x += x[i];
      sum_y += y[i];
      products += uint64_t{x[i]} * y[i];
    }
    const double correlation =
        ((products - of_b.mean * sum_x - of_a.mean * sum_y) / pairs +
         of_a.mean * of_b.mean) /
        (of_a.deviation * of_b.deviation);
    const double errors = correlation * std::sqrt(pairs);
    ++tried;
    if (SumTail(errors, skewness) >= check.p_value) continue;
    check.p_value = SumTail(errors, skewness);
    check.figure = absl::StrFormat("%+.1f", errors);
    check.detail = absl::StrFormat(
        "a rank correlation of %.2g at lag %d: %s standard errors", correlation,
        lag, check.figure);
  }
  check.p_value = tried == 0 ? 1 : std::min(1.0, check.p_value * tried);
  return check;
}

// Zeros and infinities are often equal by nature.
bool IsOrdinary(double x) { return x != 0 && std::isfinite(x); }

// Marks runs of 16 values here and there, and notes how far on each recurs.
uint64_t CommonestRecurrence(std::span<const double> values) {
  const size_t stride = values.size() / 4096 + 1;
  absl::flat_hash_map<uint64_t, size_t> marks;
  std::map<uint64_t, int> votes = {{0, 0}};
  uint64_t run = 0;
  for (size_t i = 0, next_mark = 0; i < values.size(); ++i) {
    InterruptionPoint(i);
    if (!IsOrdinary(values[i])) continue;
    const uint64_t mixed =
        std::bit_cast<uint64_t>(values[i]) * 0x9E3779B97F4A7C15;
    run = (run << 4) + (mixed ^ (mixed >> 40));
    if (const auto mark = marks.find(run); mark != marks.end()) {
      // Equal neighbours are for the serial check.
      if (i - mark->second > 1) ++votes[i - mark->second];
      marks.erase(mark);
    }
    if (i >= next_mark) {
      marks[run] = i;
      next_mark = i + stride;
    }
  }
  return std::ranges::max_element(votes, {},
                                  [](const auto& vote) { return vote.second; })
      ->first;
}

}  // namespace

Ranks RanksOf(std::span<const double> values, std::span<const double> sorted) {
  std::array<double, kLevels> cuts{};
  for (size_t i = 0; i < kLevels; ++i)
    cuts[i] = sorted[i * sorted.size() / kLevels];
  Ranks ranks(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    InterruptionPoint(i);
    size_t rank = 0;
    for (size_t step = kLevels / 2; step != 0; step /= 2)
      rank += step * static_cast<size_t>(cuts[rank + step] < values[i]);
    ranks[i] = static_cast<uint8_t>(rank);
  }
  return ranks;
}

Check CheckSerial(const Ranks& ranks) {
  constexpr std::array kLags = {1,  2,   3,   4,   8,    16,   32,
                                64, 128, 256, 512, 1024, 2048, 4096};
  return CheckLags("serial correlation", ranks, ranks, kLags);
}

Check CheckCrossed(std::string name, const Ranks& a, const Ranks& b) {
  return CheckLags(std::move(name), a, b, std::array{0, 1, -1});
}

Period CheckPeriod(std::span<const double> values, double chance) {
  const uint64_t length = CommonestRecurrence(values);
  if (length == 0) return {{"period", 1, "-", "no run of values recurs"}};
  uint64_t trials = 0;
  uint64_t equal = 0;
  for (size_t i = length; i < values.size(); ++i) {
    InterruptionPoint(i);
    if (!IsOrdinary(values[i]) || !IsOrdinary(values[i - length])) continue;
    ++trials;
    equal += values[i] == values[i - length] ? 1 : 0;
  }
  // Any distance might have been chosen, and the trials overlap.
  const double p_value =
      static_cast<double>(values.size()) * AtLeast(equal, trials, 2 * chance);
  return {{"period", std::min(1.0, p_value), absl::StrCat(length),
           absl::StrFormat("%s of the values equal the one %s places before",
                           Percent(equal, trials), Grouped(length))},
          length};
}

}  // namespace gammad::stats
