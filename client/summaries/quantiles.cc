// Exact order statistics of samples that are never stored.
//
// The first pass tallies a narrow window around each quantile of the exact
// distribution. Each later pass makes the samples again, and tallies the one
// slot that holds the wanted rank, until that slot has one value. The guess
// affects only the number of passes.

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "boost/multiprecision/cpp_int.hpp"
#include "client/summaries/summaries.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "engine/in_process/threads.h"
#include "kernels/exact/edge_search.h"
#include "kernels/exact/exact.h"
#include "kernels/exact/number_format.h"
#include "kernels/work/work.h"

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

// A slot that is not empty.
struct Filled {
  // The key of all its values, if the totals show that they are the same.
  std::optional<uint64_t> OnlyKey() const {
    if (total.count == 1)
      return (keys.first & ~kKeyFractionMask) + absl::Uint128Low64(total.sum);
    for (const uint64_t end : {keys.first, keys.last}) {
      if (total.sum == absl::uint128(end & kKeyFractionMask) * total.count)
        return end;
    }
    return std::nullopt;
  }

  // Of its finite values, in units of the smallest f64.
  Big Sum() const {
    const bool negative = keys.first < kSignBit;
    const auto exponent = static_cast<unsigned>(
        (negative ? ~keys.first : keys.first) >> 52 & 2047);
    absl::uint128 digits =
        negative ? absl::uint128(kKeyFractionMask) * total.count - total.sum
                 : total.sum;
    if (exponent != 0) digits += absl::uint128(total.count) << 52;
    const Big size = BigOf(digits) << (std::max(exponent, 1U) - 1);
    return negative ? -size : size;
  }

  KeyWindow keys;
  SlotTotal total;
};

// The sums of a pass's highest slots, which its searches share.
class UpperSums {
 public:
  explicit UpperSums(std::span<const Filled> slots) : slots_(slots) {}

  const Big& OfLast(size_t count) {
    while (sums_.size() <= count)
      sums_.push_back(sums_.back() + slots_.last(sums_.size())[0].Sum());
    return sums_[count];
  }

 private:
  std::span<const Filled> slots_;
  std::vector<Big> sums_ = {0};
};

// One quantile that is being looked for.
struct Search {
  size_t place;  // Among the probabilities.
  Fraction p;
  uint64_t rank;
  KeyWindow keys = {};  // Where to look next.
  int passes = 0;       // After the first, the rank is surely among those keys.
};

// Wide enough that about one guess in 100,000 misses.
KeyWindow Guess(const Work& work, uint64_t rank, EdgeSearch& edges) {
  const auto count = static_cast<double>(work.count);
  const bool upper = rank > work.count / 2;
  const auto outside =
      static_cast<double>(upper ? work.count - rank + 1 : rank);
  const double reach = 4.5 * std::sqrt(outside * (1 - outside / count)) + 8;
  const Tail tail = upper ? Tail::kUpper : Tail::kLower;
  const auto edge = [&](double samples) {
    return edges.Find(tail, samples / count,
                      std::min(reach, samples) / count / 32);
  };
  double low = edge(std::max(outside - reach, 1e-5));
  double high =
      outside + reach < count
          ? edge(outside + reach)
          : edges.Find(upper ? Tail::kLower : Tail::kUpper, 1e-6, 1e-7);
  if (upper) std::swap(low, high);
  // An edge lies above the value that brings a tail to its share.
  const Real gap = FormatOf(work.dtype).GapBelow(std::min(low, kLargestF64));
  low = static_cast<double>(low - std::max<Real>(gap, HasCounts(work) ? 1 : 0));
  return {std::min(KeyOf(low), KeyOf(high)), std::max(KeyOf(low), KeyOf(high)),
          0};
}

KeyWindow Aligned(KeyWindow keys) {
  uint64_t shift = 0;
  while ((keys.last >> shift) - (keys.first >> shift) >= kWindowSlots) ++shift;
  return {keys.first >> shift << shift,
          keys.last | ((uint64_t{1} << shift) - 1), shift};
}

// Windows for as many of the searches as a plan has room for, from the first
// on.
std::pair<std::vector<KeyWindow>, size_t> WindowsFor(
    std::span<const Search> searches) {
  std::vector<KeyWindow> windows;
  size_t served = 0;
  for (const Search& search : searches) {
    KeyWindow window = Aligned(search.keys);
    for (; !windows.empty() && windows.back().last >= window.first;
         windows.pop_back())
      window = Aligned({std::min(windows.back().first, window.first),
                        std::max(windows.back().last, window.last), 0});
    if (windows.size() == kMostWindows) break;
    windows.push_back(window);
    ++served;
  }
  return {windows, served};
}

// `slots` begin with that of the quantile, and `reached` samples are at most
// it.
double Shortfall(std::span<const Filled> slots, UpperSums& sums, uint64_t count,
                 uint64_t reached, const Fraction& p, double value) {
  if (p.top == p.bottom) return value;
  const Big weight = p.bottom * reached - p.top * count;
  const bool has_minus_infinity = value == -HUGE_VAL && weight != 0;
  if (slots.back().OnlyKey() == KeyOf(HUGE_VAL))
    return has_minus_infinity ? std::numeric_limits<double>::quiet_NaN()
                              : HUGE_VAL;
  if (has_minus_infinity) return value;
  const Big& above = sums.OfLast(slots.size() - 1);
  const Big own = slots.front().Sum() / slots.front().total.count;
  return Rounded({above * p.bottom + own * weight, (p.bottom - p.top) * count});
}

// True if that has settled the search.
bool Narrow(Search& search, const TallyPlan& plan,
            std::span<const Filled> slots, UpperSums& sums,
            QuantilesResult& result) {
  uint64_t reached = result.spec.count;
  for (const Filled& slot : slots) reached -= slot.total.count;
  KeyWindow keys = {0, plan.windows[0].first - 1, 0};
  for (size_t i = 0; reached < search.rank; ++i) {
    reached += slots[i].total.count;
    keys = slots[i].keys;
    const std::optional<uint64_t> only = slots[i].OnlyKey();
    if (reached < search.rank || !only) continue;
    const double value = result.values[search.place] = ValueOfKey(*only);
    result.shortfalls[search.place] = Shortfall(
        slots.subspan(i), sums, result.spec.count, reached, search.p, value);
    return true;
  }
  if (search.passes++ != 0)
    keys = {std::max(keys.first, search.keys.first),
            std::min(keys.last, search.keys.last), 0};
  search.keys = keys;
  return false;
}

absl::StatusOr<std::vector<Search>> SearchesFor(
    const Work& work, std::span<const double> probabilities) {
  if (probabilities.empty() || probabilities.size() > kMostProbabilities) {
    return absl::InvalidArgumentError(
        absl::StrCat("probabilities has ", probabilities.size(),
                     " entries; it must have 1 to ", kMostProbabilities));
  }
  if (work.count == 0)
    return absl::InvalidArgumentError(
        "count is 0; quantiles need at least one sample");
  std::vector<Search> searches;
  for (const double p : probabilities) {
    if (!(p >= 0 && p <= 1))
      return absl::InvalidArgumentError(absl::StrCat(
          "a probability is ", Shortest(p), "; it must be from 0 to 1"));
    const Fraction decimal = DecimalOf(p);
    const auto rank = std::max<uint64_t>(
        static_cast<uint64_t>((decimal.top * work.count + decimal.bottom - 1) /
                              decimal.bottom),
        1);
    searches.push_back({searches.size(), decimal, rank});
  }
  return searches;
}

}  // namespace

absl::StatusOr<QuantilesResult> FindQuantiles(const Venue& venue,
                                              const Work& work,
                                              std::vector<double> probabilities,
                                              const Progress& progress) {
  GAMMAD_ASSIGN_OR_RETURN(std::vector<Search> searches,
                          SearchesFor(work, probabilities));
  EdgeSearch edges(work);
  for (Search& search : searches) {
    if (search.place % 16 == 15 && progress && !progress(0))
      return CancelledByCaller();
    search.keys = Guess(work, search.rank, edges);
  }
  QuantilesResult result = {
      work.spec(), probabilities, probabilities, std::move(probabilities), 0,
      {}};
  // Most searches take two passes. Each later one gets half of what is left.
  for (double start = 0, share = 0.48; !searches.empty();
       start += share, share = ++result.passes == 1 ? share : (1 - start) / 2) {
    std::ranges::sort(searches, {},
                      [](const Search& search) { return search.keys.first; });
    const auto [windows, served] = WindowsFor(searches);
    GAMMAD_ASSIGN_OR_RETURN(const TallyPlan plan, MakeTallyPlan(windows));
    TallyAccumulator tally(work, plan);
    const Progress of_pass = [&](uint64_t done) {
      return !progress || progress(static_cast<uint64_t>(
                              start * static_cast<double>(work.count) +
                              share * static_cast<double>(done)));
    };
    if (result.passes != 0 && !of_pass(0)) return CancelledByCaller();
    GAMMAD_RETURN_IF_ERROR(venue(&tally, of_pass));
    result.devices.insert(tally.devices().begin(), tally.devices().end());

    std::vector<Filled> slots;
    absl::uint128 counted = 0;
    for (const SlotTotal& total : tally.totals()) {
      slots.push_back({KeysOf(plan, total.slot), total});
      counted += total.count;
    }
    std::ranges::sort(slots, {},
                      [](const Filled& slot) { return slot.keys.first; });
    const absl::Status disagree = absl::DataLossError(
        "the passes over the samples disagree, so a device is faulty");
    if (counted > work.count) return disagree;
    UpperSums sums(slots);
    std::vector<Search> open;
    for (size_t i = 0; i < searches.size(); ++i) {
      if (i < served && Narrow(searches[i], plan, slots, sums, result))
        continue;
      if (searches[i].keys.first > searches[i].keys.last ||
          searches[i].passes > 64)
        return disagree;
      open.push_back(std::move(searches[i]));
    }
    searches = std::move(open);
  }
  return result;
}

}  // namespace gammad
