#ifndef GAMMAD_COMMON_WHOLE_NUMBER_H_
#define GAMMAD_COMMON_WHOLE_NUMBER_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gammad {

// In decimal, and perhaps with an exponent, as in 8e9.
// It moves the point in the digits themselves, since an f64 is not exact
// enough.
inline std::optional<uint64_t> ToWhole(absl::string_view text) {
  text = absl::StripPrefix(absl::StripAsciiWhitespace(text), "+");
  const std::vector<absl::string_view> number =
      absl::StrSplit(text, absl::MaxSplits(absl::ByAnyChar("eE"), 1));
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(number[0], absl::MaxSplits('.', 1));
  int exponent = 0;
  if (number.size() == 2 && !absl::SimpleAtoi(number[1], &exponent)) {
    return std::nullopt;
  }
  std::string digits = parts.first + parts.second;
  const int64_t point = static_cast<int64_t>(parts.first.size()) + exponent;
  if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit) ||
      point < 0 || point > 100 ||
      digits.find_first_not_of('0', point) != std::string::npos) {
    return std::nullopt;
  }
  digits.resize(point, '0');
  uint64_t value = 0;
  if (!absl::SimpleAtoi("0" + digits, &value)) return std::nullopt;
  return value;
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_WHOLE_NUMBER_H_
