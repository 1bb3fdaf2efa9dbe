#include "engine/summaries/quantiles.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "boost/multiprecision/cpp_int.hpp"
#include "common/status_macros.h"
#include "common/text.h"
#include "engine/summaries/interval_ranks.h"
#include "kernels/cpu/float_mode.h"

namespace gammad {
namespace {

using Big =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                  boost::multiprecision::et_off>;

constexpr size_t kMostProbabilities = 1024;

struct Fraction {
  Big top;
  Big bottom;
};

// So that 0.1 of ten samples is one sample, though that f64 is above 1/10.
Fraction DecimalOf(double p) {
  char text[32];
  const char* const end = std::to_chars(text, std::end(text), std::abs(p),
                                        std::chars_format::scientific)
                              .ptr;
  const char* const e = std::find(+std::as_const(text), end, 'e');
  int exponent = 0;
  std::from_chars(e + 2, end, exponent);
  Fraction decimal = {0, pow(Big(10), exponent)};
  for (const char* digit = text; digit != e; ++digit) {
    if (*digit == '.') continue;
    decimal.top = decimal.top * 10 + (*digit - '0');
    if (digit != text) decimal.bottom *= 10;
  }
  return decimal;
}

// top / bottom in units of the smallest f64, rounded to nearest even.
double Rounded(const Fraction& x) {
  if (x.top == 0) return 0;
  const Big size = abs(x.top);
  const Big whole = size / x.bottom;
  const int shift =
      whole == 0 ? 0 : std::max(static_cast<int>(msb(whole)) - 52, 0);
  const Big unit = x.bottom << shift;
  auto digits = static_cast<uint64_t>(size / unit);
  const Big twice_rest = size % unit * 2;
  if (twice_rest > unit || (twice_rest == unit && digits % 2 == 1)) ++digits;
  // A carry out of the digits lands in the exponent, where it belongs.
  return std::bit_cast<double>((uint64_t{x.top < 0} << 63) +
                               (static_cast<uint64_t>(shift) << 52) + digits);
}

Big BigOf(absl::uint128 n) {
  return Big(absl::Uint128High64(n)) << 64 | absl::Uint128Low64(n);
}

// Of a slot's finite values, in units of the smallest f64.
Big SumOf(const FilledSlot& slot) {
  const auto& [keys, total] = slot;
  const bool negative = keys.first < kSignBit;
  const auto exponent =
      static_cast<unsigned>((negative ? ~keys.first : keys.first) >> 52 & 2047);
  absl::uint128 digits =
      negative ? absl::uint128(kKeyFractionMask) * total.count - total.sum
               : total.sum;
  if (exponent != 0) digits += absl::uint128(total.count) << 52;
  const Big size = BigOf(digits) << (std::max(exponent, 1U) - 1);
  return negative ? -size : size;
}

// The sums of a pass's highest slots, which its searches share.
class UpperSums {
 public:
  // They must end where the pass's do.
  Big Of(std::span<const FilledSlot> slots) {
    auto known = std::prev(sums_.upper_bound(slots.size()));
    Big sum = known->second;
    // Slots of one exponent are added before they become a large number.
    for (size_t i = slots.size() - known->first; i != 0;) {
      FilledSlot binade = slots[--i];
      for (; i != 0 && (slots[i - 1].keys.first ^ binade.keys.first) >> 52 == 0;
           --i) {
        binade.total.count += slots[i - 1].total.count;
        binade.total.sum += slots[i - 1].total.sum;
      }
      sum += SumOf(binade);
    }
    return sums_[slots.size()] = sum;
  }

 private:
  std::map<size_t, Big> sums_ = {{0, 0}};  // By the number of slots.
};

// `slots` begin with that of the quantile, and `reached` samples are at most
// it.
double Shortfall(std::span<const FilledSlot> slots, UpperSums& sums,
                 uint64_t count, uint64_t reached, const Fraction& p,
                 double value) {
  if (p.top == p.bottom) return value;
  const Big weight = p.bottom * reached - p.top * count;
  const bool has_minus_infinity = value == -HUGE_VAL && weight != 0;
  if (slots.back().OnlyKey() == KeyOf(HUGE_VAL))
    return has_minus_infinity ? std::numeric_limits<double>::quiet_NaN()
                              : HUGE_VAL;
  if (has_minus_infinity) return value;
  const Big above = sums.Of(slots.subspan(1));
  const Big own = SumOf(slots.front()) / slots.front().total.count;
  return Rounded({above * p.bottom + own * weight, (p.bottom - p.top) * count});
}

// Ranks among the pilot's samples, between which about all but one in 100,000
// of the samples with these shares below them lie.
std::array<OrderSearch::Wanted, 2> Around(double low, double high,
                                          uint64_t pilot) {
  const auto count = static_cast<double>(pilot);
  const auto end = [count](double share, double sign) {
    const double reach = 4.5 * std::sqrt(count * share * (1 - share)) + 8;
    return OrderSearch::Wanted{static_cast<uint64_t>(std::clamp(
                                   count * share + sign * reach, 1.0, count)),
                               static_cast<uint64_t>(reach / 2)};
  };
  return {end(low, -1), end(high, 1)};
}

}  // namespace

absl::StatusOr<QuantileSearch> QuantileSearch::Start(
    const Work& work, std::vector<double> probabilities) {
  if (probabilities.empty() || probabilities.size() > kMostProbabilities) {
    return absl::InvalidArgumentError(
        absl::StrCat("probabilities has ", probabilities.size(),
                     " entries; it must have 1 to ", kMostProbabilities));
  }
  if (work.count == 0)
    return absl::InvalidArgumentError(
        "count is 0; quantiles need at least one sample");
  for (const double p : probabilities) {
    if (!(p >= 0 && p <= 1))
      return absl::InvalidArgumentError(absl::StrCat(
          "a probability is ", Shortest(p), "; it must be from 0 to 1"));
  }
  return QuantileSearch(work, std::move(probabilities));
}

QuantileSearch::QuantileSearch(Work work, std::vector<double> probabilities)
    : work_(std::move(work)),
      result_{work_.spec(), probabilities, probabilities,
              std::move(probabilities)} {
  const cpu::DefaultFloatMode mode;
  const uint64_t count = work_.count;
  for (const double p : result_.probabilities) {
    const Fraction decimal = DecimalOf(p);
    const auto rank = std::max<uint64_t>(
        static_cast<uint64_t>((decimal.top * count + decimal.bottom - 1) /
                              decimal.bottom),
        1);
    const auto [low, high] = IntervalRanks(count, p);
    // An end that is infinite is looked for at the quantile, and not used.
    wanted_.insert(
        wanted_.end(),
        {{rank}, {low == 0 ? rank : low}, {high > count ? rank : high}});
    result_.intervals.push_back(
        {low == 0 ? -HUGE_VAL : 0, high > count ? HUGE_VAL : 0});
  }
  count < 4 * kBlockSize ? void(search_.emplace(count, wanted_)) : StartPilot();
}

void QuantileSearch::StartPilot() {
  pilot_ = std::max<uint64_t>(std::bit_floor(work_.count / 32), kBlockSize / 2);
  std::vector<OrderSearch::Wanted> ends;
  for (size_t i = 0; i < wanted_.size(); i += 3) {
    const auto share = [&](size_t k) {
      return static_cast<double>(wanted_[k].rank) /
             static_cast<double>(work_.count);
    };
    std::ranges::copy(Around(share(i + 1), share(i + 2), pilot_),
                      std::back_inserter(ends));
  }
  search_.emplace(pilot_, ends);
}

absl::Status QuantileSearch::TakePilot() {
  ++pilot_passes_;
  // What lies beyond all of the pilot's samples is seldom four times as far.
  constexpr uint64_t kBeyond = uint64_t{2} << 52;
  GAMMAD_RETURN_IF_ERROR(search_->Take(
      pass_->plan(), pass_->totals(),
      [&](size_t end, std::span<const FilledSlot> slots, uint64_t reached) {
        const FilledSlot& slot = slots.front();
        const bool is_upper = end % 2 == 1;
        uint64_t key = slot.OnlyKey().value_or(is_upper ? slot.keys.last
                                                        : slot.keys.first);
        if (is_upper && slots.size() == 1) key += std::min(kBeyond, ~key);
        if (!is_upper && reached == slot.total.count)
          key -= std::min(kBeyond, key);
        for (OrderSearch::Wanted& one :
             std::span(wanted_).subspan(end / 2 * 3, 3))
          (is_upper ? one.keys.last : one.keys.first) = key;
      }));
  if (search_->done()) {
    pilot_ = 0;
    search_.emplace(work_.count, wanted_);
  }
  return absl::OkStatus();
}

absl::Status QuantileSearch::TakePass() {
  ++result_.passes;
  UpperSums sums;
  return search_->Take(
      pass_->plan(), pass_->totals(),
      [&](size_t wanted, std::span<const FilledSlot> slots, uint64_t reached) {
        const size_t i = wanted / 3;
        const double value = ValueOfKey(slots.front().OnlyKey().value_or(0));
        if (wanted % 3 != 0) {
          double& end = result_.intervals[i][wanted % 3 - 1];
          if (end == 0) end = value;
          return;
        }
        result_.values[i] = value;
        result_.shortfalls[i] =
            Shortfall(slots, sums, work_.count, reached,
                      DecimalOf(result_.probabilities[i]), value);
      });
}

absl::StatusOr<std::shared_ptr<TallyAccumulator>> QuantileSearch::Next() {
  const cpu::DefaultFloatMode mode;
  if (pass_ != nullptr) {
    result_.devices.insert(pass_->devices().begin(), pass_->devices().end());
    GAMMAD_RETURN_IF_ERROR(pilot_ != 0 ? TakePilot() : TakePass());
  }
  if (search_->done()) return pass_ = nullptr;
  GAMMAD_ASSIGN_OR_RETURN(SharedPlan plan, search_->Plan());
  return pass_ = std::make_shared<TallyAccumulator>(
             work_.Over({work_.offset, pilot_ != 0 ? pilot_ : work_.count}),
             std::move(plan));
}

// Most searches take two passes of the pilot, and two of all the samples. Each
// later one gets half of what is left.
uint64_t QuantileSearch::Progress(uint64_t done) const {
  const bool in_pilot = pilot_ != 0;
  const int passes = in_pilot ? pilot_passes_ : result_.passes;
  const double share = passes < 2 ? 0.49 : std::ldexp(0.02, 1 - passes);
  const double start = passes < 2 ? 0.49 * passes : 1 - 2 * share;
  const auto count = static_cast<double>(work_.count);
  const double of_stage =
      start + share * static_cast<double>(done) /
                  (in_pilot ? static_cast<double>(pilot_) : count);
  constexpr double kPilot = 0.025;
  return static_cast<uint64_t>(
      count * (in_pilot ? kPilot * of_stage : std::lerp(kPilot, 1, of_stage)));
}

}  // namespace gammad
