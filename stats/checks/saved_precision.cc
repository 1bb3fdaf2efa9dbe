#include "stats/checks/saved_precision.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <charconv>
#include <climits>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "kernels/exact/exact.h"

namespace gammad::stats {
namespace {

// A value in the fewest decimal digits that read back as the same value of its
// dtype.
struct Decimal {
  Decimal(Dtype dtype, double x);

  // The power of ten of the last digit.
  int place() const { return exponent - digits + 1; }

  double value;
  int digits = 0;
  int exponent = 0;  // The power of ten of the first digit.
};

Decimal::Decimal(Dtype dtype, double x) : value(x) {
  constexpr auto kScientific = std::chars_format::scientific;
  std::array<char, 32> text{};
  char* end = std::to_chars(text.begin(), text.end(), x, kScientific).ptr;
  for (int decimals = 0; dtype != Dtype::kF64 && decimals < 17; ++decimals) {
    end = std::to_chars(text.begin(), text.end(), x, kScientific, decimals).ptr;
    double read = 0;
    std::from_chars(text.begin(), end, read);
    if (NearestOf(dtype, read) == x) break;
  }
  const char* const e = std::find(text.data(), end, 'e');
  digits = std::max(1, static_cast<int>(e - text.data()) - 1);
  std::from_chars(e + (e[1] == '+' ? 2 : 1), end, exponent);
}

// No format is taken to keep fewer significant digits of a whole number.
constexpr int kFewestDigits = 3;

// Each audit of a row's component asks for all of an f64's range.
Real PowerOfTen(int exponent) {
  constexpr int kReach = 400;
  static const auto powers = [] {
    std::array<Real, 2 * kReach> all{};
    for (int i = -kReach; i < kReach; ++i) all[i + kReach] = std::pow(10.0L, i);
    return all;
  }();
  return powers.at(exponent + kReach);
}

// Up to 256 distinct values from each power of ten. Subnormal values are left
// out, since they have few digits by nature.
std::vector<Decimal> SomeOfEachDecade(Dtype dtype,
                                      std::span<const double> sorted) {
  constexpr ptrdiff_t kMost = 256;
  auto begin =
      std::ranges::lower_bound(sorted, FormatOf(dtype).SmallestNormal());
  const auto end = std::ranges::lower_bound(sorted, HUGE_VAL);
  std::vector<Decimal> some;
  while (begin < end) {
    const auto next = std::lower_bound(
        begin + 1, end, PowerOfTen(Decimal(dtype, *begin).exponent + 1));
    const ptrdiff_t taken = std::min(next - begin, kMost);
    for (ptrdiff_t i = 0; i < taken; ++i) {
      const double x = begin[i * (next - begin) / taken];
      if (some.empty() || some.back().value != x) some.emplace_back(dtype, x);
    }
    begin = next;
  }
  return some;
}

// With a fixed number of decimals, nine values in ten end at the last of them.
// Large values cannot show that, since they run out of the dtype's digits.
bool HasFixedDecimals(const Format& format, std::span<const Decimal> some,
                      int last_place) {
  const int sure_digits = (format.digits - 1) * 3 / 10;  // 15 for f64.
  size_t reach_it = 0;
  size_t end_before = 0;
  for (const Decimal& x : some) {
    if (x.place() == last_place) {
      ++reach_it;
    } else if (x.digits < sure_digits) {
      ++end_before;
    }
  }
  return 3 * reach_it >= end_before;
}

// The place of the last digit in each power of ten, where there are too many
// values for all of them to end in 0 by chance.
std::map<int, int> LastPlaces(std::span<const Decimal> some) {
  std::map<int, int> places;
  std::map<int, int> counts;
  for (const Decimal& x : some) {
    int& place = places.try_emplace(x.exponent, INT_MAX).first->second;
    place = std::min(place, x.place());
    ++counts[x.exponent];
  }
  std::erase_if(places, [&counts](const auto& entry) {
    return counts[entry.first] < 16;
  });
  return places;
}

std::string Describe(const Format& format, std::span<const Decimal> some,
                     int digits, int last_place) {
  const bool decimals = last_place <= 0 &&
                        std::ranges::count(some, last_place, &Decimal::place) >=
                            std::ranges::count(some, digits, &Decimal::digits);
  // A few values may have short digits by chance.
  const ptrdiff_t coarser = std::ranges::count_if(some, [&](const Decimal& x) {
    return PowerOfTen(decimals ? last_place : x.exponent - digits + 1) >
           2 * format.Spacing(x.value);
  });
  if (coarser < std::min<ptrdiff_t>(24, std::ssize(some))) return "";
  const int count = decimals ? -last_place : digits;
  return absl::StrCat(count, decimals ? " decimal" : " significant digit",
                      count == 1 ? "" : "s");
}

// The sizes of a few thousand of the finite values but 0, with the least and
// the most.
std::vector<Decimal> SomeOfAll(std::span<const double> values) {
  const auto ordinary = [](double x) { return x != 0 && std::isfinite(x); };
  const size_t stride = std::ranges::count_if(values, ordinary) / 4096 + 1;
  std::vector<Decimal> some;
  double least = HUGE_VAL;
  double most = 0;
  size_t skip = 0;
  for (const double value : values) {
    if (!ordinary(value)) continue;
    const double x = std::abs(value);
    least = std::min(least, x);
    most = std::max(most, x);
    if (skip-- != 0) continue;
    some.emplace_back(Dtype::kF64, x);
    skip = stride - 1;
  }
  if (some.empty()) return some;
  some.emplace_back(Dtype::kF64, least);
  some.emplace_back(Dtype::kF64, most);
  return some;
}

Dtype NarrowestBehind(std::span<const double> values) {
  const std::vector<Decimal> some = SomeOfAll(values);
  if (some.empty()) return Dtype::kF64;
  for (const Dtype dtype : {Dtype::kBf16, Dtype::kF16, Dtype::kF32}) {
    const Format format = FormatOf(dtype);
    // Whether the dtype's nearest value would have been saved as this one.
    const auto explains = [&](const Decimal& x) {
      const Real spacing = format.Spacing(x.value);
      const Real nearest = std::rint(x.value / spacing) * spacing;
      return nearest > 0 && std::ilogb(nearest) <= format.max_exponent &&
             std::abs(nearest - x.value) <=
                 PowerOfTen(x.place()) / 2 + x.value * DBL_EPSILON;
    };
    // Whether a value of a wider dtype would seldom be explained too.
    const auto tells = [&](const Decimal& x) {
      return 2 * PowerOfTen(x.place()) <= format.Spacing(x.value);
    };
    if (std::ranges::all_of(some, explains) &&
        (dtype == Dtype::kF32 || std::ranges::count_if(some, tells) >= 64)) {
      return dtype;
    }
  }
  return Dtype::kF64;
}

}  // namespace

double NearestOf(Dtype dtype, double x) {
  if (SizeOf(dtype) == 8 || !std::isfinite(x) || x == 0) return x;
  const Format format = FormatOf(dtype);
  const int place =
      std::max(std::ilogb(x), 1 - format.max_exponent) - format.digits + 1;
  const double nearest = std::ldexp(std::rint(std::ldexp(x, -place)), place);
  return nearest == 0 || std::ilogb(nearest) > format.max_exponent ? x
                                                                   : nearest;
}

Dtype DtypeBehindText(std::span<const double> values, const Work& work) {
  const Dtype dtype = NarrowestBehind(values);
  if (!HasCounts(work)) return dtype;
  const double exact_until = std::ldexp(1.0, FormatOf(dtype).digits);
  const auto rounded = [&](double x) { return x > exact_until; };
  return dtype != Dtype::kF64 && std::ranges::any_of(values, rounded)
             ? dtype
             : work.dtype;
}

bool WereRoundedAsText(std::span<const double> values) {
  // A narrower dtype's own values may have few digits too.
  const auto widened = [](const Decimal& x) {
    return NearestOf(Dtype::kF32, x.value) == x.value;
  };
  const std::vector<Decimal> some = SomeOfAll(values);
  return !std::ranges::all_of(some, widened) &&
         std::ranges::max(some, {}, &Decimal::digits).digits <= DBL_DIG;
}

SavedPrecision::SavedPrecision(Dtype dtype, std::span<const double> sorted) {
  const Format format = FormatOf(dtype);
  // The sign that most values have tells for both.
  std::vector<double> negated;
  if (!sorted.empty() && sorted[sorted.size() / 2] < 0) {
    for (size_t i = sorted.size(), stride = i / 65536 + 1; i >= stride;
         i -= stride)
      negated.push_back(-sorted[i - stride]);
    sorted = negated;
  }
  const std::vector<Decimal> some = SomeOfEachDecade(dtype, sorted);
  if (some.empty()) return;
  int digits = std::ranges::max(some, {}, &Decimal::digits).digits;
  int last_place = std::ranges::min(some, {}, &Decimal::place).place();
  // A constant 1000 is no sign of rounding to thousands.
  if (some.size() == 1 && last_place > 0) {
    const int zeros = std::clamp(kFewestDigits - digits, 0, last_place);
    digits += zeros;
    last_place -= zeros;
  }
  const Real fixed_step =
      HasFixedDecimals(format, some, last_place) ? PowerOfTen(last_place) : 0;
  const std::map<int, int> places = LastPlaces(some);

  const auto add_decade = [&](Real from, Real step) {
    AddDecade(format, from, step);
    if (decades_.back().until != 0 && step > fixed_step)
      relative_error_ = std::max(relative_error_, step / from / 2);
  };
  add_decade(0, fixed_step);
  for (int exponent = DBL_MIN_10_EXP - 1; exponent <= DBL_MAX_10_EXP;
       ++exponent) {
    const auto known = places.find(exponent);
    const int place =
        known == places.end() ? exponent - digits + 1 : known->second;
    add_decade(PowerOfTen(exponent), std::max(PowerOfTen(place), fixed_step));
  }
  while (decades_.size() > 1 && decades_.rbegin()[1].until == 0 &&
         decades_.back().until == 0)
    decades_.pop_back();
  fixed_error_ = fixed_step / 2;
  description_ = Describe(format, some, digits, last_place);
}

SavedPrecision SavedPrecision::OfCounts(Dtype dtype,
                                        std::span<const double> sorted) {
  const Format format = FormatOf(dtype);
  const std::vector<Decimal> some = SomeOfEachDecade(dtype, sorted);
  int digits = kFewestDigits;
  for (const Decimal& x : some) digits = std::max(digits, x.digits);
  const ptrdiff_t rounded = std::ranges::count_if(some, [&](const Decimal& x) {
    return x.exponent >= digits &&
           PowerOfTen(x.exponent - digits + 1) > format.Spacing(x.value);
  });
  SavedPrecision precision;
  // The few largest counts may end in 0 by chance.
  if (rounded == 0 || rounded < std::min<ptrdiff_t>(6, std::ssize(some) / 4))
    return precision;
  precision.AddDecade(format, 0, 0);
  for (int exponent = digits; exponent <= DBL_MAX_10_EXP; ++exponent) {
    precision.AddDecade(format, PowerOfTen(exponent),
                        PowerOfTen(exponent - digits + 1));
  }
  precision.relative_error_ = PowerOfTen(1 - digits) / 2;
  precision.description_ = Describe(format, some, digits, /*last_place=*/1);
  return precision;
}

void SavedPrecision::AddDecade(const Format& format, Real from, Real step) {
  const Real until =
      step > format.Spacing(from)
          ? std::exp2(std::ceil(std::log2(step)) + format.digits - 1)
          : 0;
  decades_.push_back({from, step, until});
}

Real SavedPrecision::StepAt(double x) const {
  x = std::abs(x);
  if (decades_.empty() || !(x < DBL_MAX)) return 0;
  // Most often no step matters near x, which needs no search.
  const Decade& decade =
      x >= decades_.back().from
          ? decades_.back()
          : *(std::ranges::upper_bound(decades_, x, {}, &Decade::from) - 1);
  return x < decade.until ? decade.step : 0;
}

double SavedPrecision::BoundaryNear(double x) const {
  const Real step = StepAt(x);
  if (step == 0) return x;
  // A power of ten must not come out just below itself, where steps are finer.
  const Real steps = std::floor(std::abs(x) / step * (1 + 8 * LDBL_EPSILON));
  const auto boundary =
      static_cast<double>(std::min<Real>((steps + 0.5L) * step, DBL_MAX));
  return x < 0 ? -boundary : boundary;
}

}  // namespace gammad::stats
