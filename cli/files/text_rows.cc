#include "cli/files/text_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "boost/tokenizer.hpp"
#include "common/status_macros.h"

namespace gammad::cli {
namespace {

bool HasOddQuotes(absl::string_view text) {
  return std::ranges::count(text, '"') % 2 != 0;
}

}  // namespace

absl::StatusOr<bool> RowReader::AppendLine(std::string& text) {
  const size_t before = text.size();
  while (!unread_.empty() || offset_ < file_.size()) {
    if (unread_.empty()) {
      GAMMAD_ASSIGN_OR_RETURN(block_, file_.ReadUpTo(offset_, 1 << 18));
      unread_ = block_;
      if (offset_ == 0) absl::ConsumePrefix(&unread_, "\xEF\xBB\xBF");
      offset_ += block_.size();
      if (absl::StrContains(block_, '\0')) {
        return absl::InvalidArgumentError(
            "it is neither a .npy file nor UTF-8 text; save UTF-16 text as "
            "UTF-8, and give raw values a name that ends in .bin");
      }
    }
    if (std::exchange(after_return_, false))
      absl::ConsumePrefix(&unread_, "\n");
    const size_t length =
        std::ranges::find_if(unread_,
                             [](char c) { return c == '\n' || c == '\r'; }) -
        unread_.begin();
    text.append(unread_.data(), length);
    unread_.remove_prefix(length);
    if (unread_.empty()) continue;
    after_return_ = unread_.front() == '\r';
    unread_.remove_prefix(1);
    ++lines_;
    return true;
  }
  return text.size() != before;
}

absl::StatusOr<bool> RowReader::Next(TextRow& row) {
  do {
    row.text.clear();
    row.line = lines_ + 1;
    GAMMAD_ASSIGN_OR_RETURN(const bool found, AppendLine(row.text));
    if (!found) return false;
  } while (absl::StripAsciiWhitespace(row.text).empty());
  if (row.text.front() == '#' || !HasOddQuotes(row.text)) return true;

  // A quote within a word, as in 5", must not swallow the rows below it.
  const size_t quote = row.text.rfind('"');
  bool may_go_on =
      quote == 0 || absl::StrContains(",;\t \"", row.text[quote - 1]);
  while (may_go_on && row.text.size() < quote + (1 << 16)) {
    const size_t begin = (row.text += '\n').size();
    GAMMAD_ASSIGN_OR_RETURN(may_go_on, AppendLine(row.text));
    if (HasOddQuotes(absl::string_view(row.text).substr(begin))) return true;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("line ", row.line, " has a quote that is not closed"));
}

absl::string_view SeparatorOf(absl::string_view row) {
  for (const absl::string_view separator : {"\t", ";", ","}) {
    if (ForEachField(row, separator, [](size_t, absl::string_view) {}) > 1)
      return separator;
  }
  return kAnyBlanks;
}

size_t ForEachField(absl::string_view row, absl::string_view separator,
                    absl::FunctionRef<void(size_t, absl::string_view)> visit) {
  // CSV has no escape character, and without one the tokenizer never throws.
  using Syntax = boost::escaped_list_separator<char>;
  const boost::tokenizer<Syntax, const char*> fields(
      row.data(), row.data() + row.size(),
      Syntax("", std::string(separator), "\""));
  size_t count = 0;
  for (const std::string& field : fields) {
    if (field.empty() && separator == kAnyBlanks) continue;
    visit(count++, absl::StripAsciiWhitespace(field));
  }
  return count;
}

std::optional<double> ParseCell(absl::string_view field) {
  double value = 0;
  if (absl::SimpleAtod(field, &value)) return value;
  constexpr std::array<absl::string_view, 9> kMissing = {
      "NA",    "N/A",     "<NA>",  "#N/A",  "#DIV/0!",
      "#NUM!", "#VALUE!", "#REF!", "#NAME?"};
  for (const absl::string_view word : kMissing) {
    if (absl::EqualsIgnoreCase(field, word)) return std::nan("");
  }
  std::string text(field);
  std::ranges::replace(text, ',', '.');
  const size_t exponent = text.find_first_of("dDqQ+-", 1);
  if (exponent < text.size() && absl::ascii_isalpha(text[exponent])) {
    text[exponent] = 'e';
  } else if (exponent < text.size() && exponent + 4 == text.size() &&
             absl::StrContains(text, '.') &&
             absl::ascii_isdigit(text[exponent - 1])) {
    // Fortran drops the letter before an exponent of three digits: 1.5-103.
    text.insert(exponent, "e");
  }
  if (absl::SimpleAtod(text, &value)) return value;
  return std::nullopt;
}

}  // namespace gammad::cli
