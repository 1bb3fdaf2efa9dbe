#include "cli/files/text_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {

char TextRow::Separator() const {
  for (const char separator : {'\t', ';', ',', kAnyBlanks}) {
    if (Split(separator).size() > 1) return separator;
  }
  return kNoSeparator;
}

Cells TextRow::Split(char separator) const {
  const absl::string_view row = text;
  const bool blanks = separator == kAnyBlanks;
  Cells cells;
  bool quoted = false;
  for (size_t begin = IsComment() ? 1 : 0, i = begin; i <= row.size(); ++i) {
    if (i < row.size()) {
      quoted ^= row[i] == '"';
      if (quoted || !(row[i] == separator || (blanks && row[i] == '\t')))
        continue;
    }
    auto cell = absl::StripAsciiWhitespace(row.substr(begin, i - begin));
    begin = i + 1;
    if (blanks && cell.empty()) continue;
    if (absl::ConsumePrefix(&cell, "\"")) absl::ConsumeSuffix(&cell, "\"");
    cells.push_back(absl::StripAsciiWhitespace(cell));
  }
  return cells;
}

bool TextRow::IsComment() const {
  return text.starts_with('#') &&
         !ParseCell(text.substr(0, text.find_first_of(",;\t ")));
}

bool TextRow::IsEmpty() const {
  // "" alone is how pandas writes a missing value in a single column.
  return text != "\"\"" && text.find_first_not_of(",;\t \"") == text.npos;
}

absl::Status TextRow::Refuse(absl::string_view clause) const {
  return absl::InvalidArgumentError(
      absl::StrCat("line ", line, ", ", Quoted(text), ", ", clause));
}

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
  const auto odd_quotes = [&row](size_t from) {
    return std::count(row.text.begin() + from, row.text.end(), '"') % 2 != 0;
  };
  row.text.clear();
  row.line = lines_ + 1;
  GAMMAD_ASSIGN_OR_RETURN(const bool found, AppendLine(row.text));
  if (!odd_quotes(0) || row.IsComment()) return found;

  // A quote within a word, as in 5", must not swallow the rows below it.
  const size_t quote = row.text.rfind('"');
  bool may_go_on =
      quote == 0 || absl::StrContains(",;\t \"", row.text[quote - 1]);
  while (may_go_on && row.text.size() < quote + (1 << 16)) {
    const size_t begin = (row.text += '\n').size();
    GAMMAD_ASSIGN_OR_RETURN(may_go_on, AppendLine(row.text));
    if (odd_quotes(begin)) return true;
  }
  return row.Refuse("has a quote that is not closed");
}

size_t Filled(const Cells& cells) {
  size_t size = cells.size();
  while (size != 0 && cells[size - 1].empty()) --size;
  return size;
}

bool IsOneOf(absl::string_view cell, absl::string_view words) {
  for (const absl::string_view word : absl::StrSplit(words, '|')) {
    if (absl::EqualsIgnoreCase(cell, word)) return true;
  }
  return false;
}

std::optional<double> ParseCell(absl::string_view cell) {
  double value = 0;
  if (absl::SimpleAtod(cell, &value)) return value;
  if (IsOneOf(cell, "NA|N/A|<NA>|#N/A|#DIV/0!|#NUM!|#VALUE!|#REF!|#NAME?"))
    return std::nan("");
  std::string text(cell);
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
