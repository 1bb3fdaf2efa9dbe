// How numbers and users' text appear in messages.
#ifndef GAMMAD_COMMON_TEXT_H_
#define GAMMAD_COMMON_TEXT_H_

#include <array>
#include <charconv>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace gammad {

// The shortest digits that read back as the same number.
inline std::string Shortest(double x) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), x).ptr};
}

// In quotes, escaped and cut short, so that it cannot pass for anything else.
inline std::string Quoted(absl::string_view text) {
  constexpr size_t kLongest = 200;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_TEXT_H_
