// How numbers and users' text appear in messages.
#ifndef GAMMAD_COMMON_TEXT_H_
#define GAMMAD_COMMON_TEXT_H_

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "boost/nowide/utf/utf.hpp"

namespace gammad {

// The shortest digits that read back as the same number.
inline std::string Shortest(double x) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), x).ptr};
}

// As in 114,688.
inline std::string Grouped(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return digits;
}

// Whether a character is a control, an unusual blank or invisible, or changes
// the direction of the text around it. It is asked only of those beyond ASCII.
inline bool IsUnseen(uint32_t c) {
  return c <= 0xA0 || c == 0xAD || c == 0x61C || (c >= 0x2000 && c <= 0x200F) ||
         (c >= 0x2028 && c <= 0x202F) || (c >= 0x205F && c <= 0x206F) ||
         c == 0xFEFF;
}

// As one line of valid UTF-8. Letters of any script stay as they are. Quotes,
// characters that cannot be seen and bytes that are not UTF-8 become escapes.
inline std::string Escaped(absl::string_view text) {
  namespace utf = boost::nowide::utf;
  std::string escaped;
  while (!text.empty()) {
    const char* end = text.data();
    const utf::code_point c =
        utf::utf_traits<char>::decode(end, end + text.size());
    const bool keep =
        c > 0x7F && c != utf::illegal && c != utf::incomplete && !IsUnseen(c);
    const absl::string_view piece =
        text.substr(0, keep ? end - text.data() : 1);
    escaped += keep ? std::string(piece) : absl::CHexEscape(piece);
    text.remove_prefix(piece.size());
  }
  return escaped;
}

// In quotes, escaped and cut short, so that it cannot pass for anything else.
inline std::string Quoted(absl::string_view text) {
  constexpr size_t kLongest = 200;
  size_t size = std::min(text.size(), kLongest);
  // Not within a character, which has up to four bytes.
  while (size < std::min(text.size(), kLongest + 3) &&
         boost::nowide::utf::utf_traits<char>::is_trail(text[size])) {
    ++size;
  }
  return absl::StrCat("\"", Escaped(text.substr(0, size)),
                      text.size() > size ? "...\"" : "\"");
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_TEXT_H_
