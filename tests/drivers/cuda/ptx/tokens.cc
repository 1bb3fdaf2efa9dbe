#include "tests/drivers/cuda/ptx/tokens.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::ptx {
namespace {

bool IsInWord(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || c == '%' ||
         c == '.' || c == '-';
}

// Of the token, comment or space that starts `text`.
size_t LengthOfFirst(absl::string_view text) {
  if (IsInWord(text[0]))
    return std::ranges::find_if_not(text, IsInWord) - text.begin();
  if (text[0] == '"') return std::min(text.find('"', 1), text.size() - 1) + 1;
  if (absl::StartsWith(text, "//"))
    return std::min(text.find('\n'), text.size());
  return 1;
}

}  // namespace

std::string DescribeLine(absl::string_view ptx, size_t position) {
  const absl::string_view before = ptx.substr(0, position);
  const absl::string_view line = ptx.substr(before.rfind('\n') + 1, 200);
  return absl::StrCat(
      "PTX line ", std::ranges::count(before, '\n') + 1, ", `",
      absl::StripAsciiWhitespace(line.substr(0, line.find('\n'))), "`");
}

Tokens::Tokens(absl::string_view ptx) : ptx_(ptx) {
  while (!ptx.empty()) {
    const absl::string_view first = ptx.substr(0, LengthOfFirst(ptx));
    ptx.remove_prefix(first.size());
    if (!absl::ascii_isspace(first[0]) && !absl::StartsWith(first, "//"))
      tokens_.push_back(first);
  }
  tokens_.push_back(ptx);
}

absl::string_view Tokens::Take() {
  if (AtEnd()) Refuse("the text ends too soon");
  return tokens_[next_++];
}

bool Tokens::Accept(absl::string_view token) {
  if (Peek() != token) return false;
  ++next_;
  return true;
}

void Tokens::Expect(absl::string_view token) {
  if (Take() != token) Refuse(absl::StrCat("expected ", token));
}

bool Tokens::AtNumber() const {
  return !AtEnd() && (absl::ascii_isdigit(Peek()[0]) || Peek()[0] == '-');
}

uint64_t Tokens::TakeNumber() {
  absl::string_view digits = absl::StripSuffix(Take(), "U");
  const bool negative = absl::ConsumePrefix(&digits, "-");
  const bool is_float =
      absl::ConsumePrefix(&digits, "0d") || absl::ConsumePrefix(&digits, "0f");
  const int base = is_float || absl::ConsumePrefix(&digits, "0x") ? 16
                   : absl::StartsWith(digits, "0")                ? 8
                                                                  : 10;
  uint64_t number = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number, base);
  if (error != std::errc() || stop != end || (negative && is_float))
    Refuse("expected a number");
  return negative ? -number : number;
}

void Tokens::SkipToMatching(absl::string_view open, absl::string_view close) {
  for (int depth = 1; depth != 0;) {
    const absl::string_view token = Take();
    if (token == open) ++depth;
    if (token == close) --depth;
  }
}

uint32_t Tokens::position() const {
  return tokens_[next_ == 0 ? 0 : next_ - 1].data() - ptx_.data();
}

void Tokens::Refuse(absl::string_view why) const {
  Misuse(DescribeLine(ptx_, position()), ": ", why);
}

}  // namespace gammad::drivers::ptx
