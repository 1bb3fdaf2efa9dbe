#include "cli/files/text_layout.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

// As opposed to a damaged or missing value, such as 1.5x, - or null.
bool IsName(absl::string_view cell) {
  // In UTF-8, signs and wide digits start with C2, E2 or EF.
  const auto letter = [](unsigned char c) {
    return absl::ascii_isalpha(c) || (c > 0xC2 && c != 0xE2 && c != 0xEF);
  };
  return std::ranges::any_of(cell, letter) &&
         !IsOneOf(cell, "null|none|nil|missing|unknown|n.a.|\\N") &&
         !(absl::ascii_isdigit(cell[0]) && absl::StrContains(cell, '.'));
}

// What the first rows hold in one column.
struct ColumnFacts {
  void Add(absl::string_view cell) {
    const std::optional<double> x = ParseCell(cell);
    has_text |= !x && !cell.empty();
    if (!x) return;
    if (numbers == 0) first = *x;
    whole &= *x == std::floor(*x);
    counts_up &= *x == first + numbers++;
    has_digits_alone |= std::ranges::all_of(cell, absl::ascii_isdigit);
  }

  double first = 0;
  uint32_t numbers = 0;
  bool has_text = false, has_digits_alone = false;
  bool whole = true, counts_up = true;
};

class LayoutFinder {
 public:
  explicit LayoutFinder(const ColumnChoice& choice) : choice_(choice) {}

  absl::StatusOr<TextLayout> Run(const InputFile& file) && {
    GAMMAD_RETURN_IF_ERROR(ReadFirstRows(file));
    layout_.separator = rows_[0].Separator();
    Survey(0);
    GAMMAD_RETURN_IF_ERROR(FindHeader());
    if (!has_every_name_) GAMMAD_RETURN_IF_ERROR(FindNumbersAsNames());
    GAMMAD_RETURN_IF_ERROR(Choose());
    for (size_t i = 0; header_ != nullptr && i < names_.size(); ++i) {
      if (layout_.taken[i] && !IsName(names_[i]) && !IsWanted(names_[i]))
        return header_->Refuse(
            "lacks a number or a name; mend it, or start a title with #");
    }
    layout_.names = {names_.begin(), names_.end()};
    return std::move(layout_);
  }

 private:
  Cells Split(const TextRow& row) const { return row.Split(layout_.separator); }
  size_t width() const { return columns_.size(); }
  bool parameters() const { return !choice_.parameter.empty(); }
  bool IsWanted(absl::string_view name) const {
    return !name.empty() &&
           absl::EqualsIgnoreCase(name,
                                  choice_.given.value_or(choice_.parameter));
  }

  absl::Status ReadFirstRows(const InputFile& file) {
    const auto number = [](auto cell) { return ParseCell(cell).has_value(); };
    RowReader reader(file);
    TextRow row;
    for (size_t bytes = 0; rows_.size() < (bytes < 1 << 22 ? 1000 : 2);) {
      GAMMAD_ASSIGN_OR_RETURN(const bool found, reader.Next(row));
      if (!found) break;
      if (rows_.empty() &&
          (row.IsComment() ||
           std::ranges::none_of(row.Split(row.Separator()), number))) {
        above_.push_back(row);
      } else if (!row.IsComment() && !row.IsEmpty()) {
        bytes += rows_.emplace_back(row).text.size();
      }
    }
    if (rows_.empty()) return absl::InvalidArgumentError("it holds no numbers");
    return absl::OkStatus();
  }

  // The table is as wide as its first row, less any empty columns at its end.
  void Survey(size_t first_row) {
    columns_.assign(Split(rows_[0]).size(), {});
    size_t filled = 1;
    for (const TextRow& row : above_)
      filled = std::max(filled, row.IsComment() ? 0 : Filled(Split(row)));
    for (size_t k = 0; k < rows_.size(); ++k) {
      const Cells cells = Split(rows_[k]);
      filled = std::max(filled, Filled(cells));
      for (size_t i = 0; k >= first_row && i < cells.size() && i < width(); ++i)
        columns_[i].Add(cells[i]);
    }
    columns_.resize(std::min(filled, width()));
  }

  void TakeNamesFrom(const TextRow& row) {
    names_ = Split(row);
    has_every_name_ = !row.IsComment() && names_.size() >= width();
    // R gives its column of row names no cell in the header.
    if (names_.size() + 1 == width() && !row.IsComment() &&
        (row.text[0] == '"' || absl::ascii_isspace(layout_.separator)))
      names_.insert(names_.begin(), "");
    const bool fits = names_.size() >= width() && Filled(names_) <= width();
    names_.resize(fits ? width() : 0);
  }

  // It is the last line of text above the numbers. NumPy writes a comment.
  absl::Status FindHeader() {
    uint64_t rival = 0;  // The line of an earlier one that names every column.
    layout_.first_line = rows_[0].line;
    for (const TextRow& row : above_) {
      if (row.IsComment() && header_ == nullptr) TakeNamesFrom(row);
      // These could be rows of the table, which ReadTextValues will judge.
      if (width() > 1 && (row.IsEmpty() || columns_[0].has_text))
        layout_.first_line = std::min(layout_.first_line, row.line);
      if (row.IsComment() || row.IsEmpty()) continue;
      if (header_ != nullptr) {
        layout_.last_title = header_->line;
        if (rival == 0 && Filled(names_) == width()) rival = header_->line;
        // Any title fits a lone column, but one above a gap is no header.
        if (width() == 1 && (!parameters() || header_->line + 1 < row.line))
          rival = 0;
      }
      header_ = &row;
      TakeNamesFrom(row);
      layout_.first_line = row.line + 1;
    }
    if (header_ != nullptr && names_.empty())
      layout_.last_title = header_->line;
    if (rival == 0 || Take([this](size_t i) { return IsWanted(Name(i)); }) != 0)
      return absl::OkStatus();
    return header_->Refuse(
        absl::StrCat("has no number, though line ", rival,
                     " names the columns; mend it, or start a title with #"));
  }

  // pandas names columns 0, 1, 2 by default, and people name them by years.
  absl::Status FindNumbersAsNames() {
    const Cells names = Split(rows_[0]);
    Survey(1);
    size_t numbers = 0;
    bool may_be = rows_.size() > 1, word = false, sure = false;
    bool from_zero = true, years = width() > 1, floats = true;
    for (size_t i = 0; may_be && i < width(); ++i) {
      if (const std::optional<double> x = ParseCell(names[i])) {
        may_be = std::ranges::all_of(names[i], absl::ascii_isdigit);
        from_zero &= *x == static_cast<double>(numbers++);
        years &= *x >= 1900 && *x <= 2100;
        floats &= !columns_[i].has_digits_alone;
        sure |= IsWanted(names[i]) && (*x == 0 || *x > width());
      } else if (columns_[i].numbers != 0 && IsName(names[i])) {
        word = true;
        sure |= IsWanted(names[i]) ||
                (columns_[i].counts_up && columns_[i].first <= 1);
      }
    }
    sure |= from_zero && (names[0].empty() || word || (floats && numbers > 2));
    if (!may_be || !(sure || word || (floats && (from_zero || years)))) {
      Survey(0);
      return absl::OkStatus();
    }
    if (!sure && parameters()) {
      return rows_[0].Refuse(
          "may be values or a header; write values with decimal points, name "
          "the column with --column, or start a title with #");
    }
    layout_.last_title = rows_[0].line;
    layout_.first_line = rows_[0].line + 1;
    header_ = nullptr;
    TakeNamesFrom(rows_[0]);
    return absl::OkStatus();
  }

  absl::string_view Name(size_t i) const {
    return names_.empty() ? "" : names_[i];
  }

  // `sure` leaves out a short run of 1, 2, 3 that no name explains.
  bool IsIndex(size_t i, bool sure) const {
    const ColumnFacts& column = columns_[i];
    if (width() == 1 || column.numbers == 0 || !column.whole) return false;
    if (i == 0 && !names_.empty() && names_[0].empty()) return true;
    if (!column.counts_up) return false;
    if (IsOneOf(Name(i), "i|id|idx|index|row|no|nr|obs|iter|Unnamed: 0"))
      return true;
    if (parameters() && !Name(i).empty()) return false;
    // Fortran pads its row numbers, R quotes them, and pandas starts at 0.
    return column.numbers >= 16 ||
           (!sure && (column.first == 0 || column.first == 1) &&
            (!parameters() ||
             (i == 0 && absl::StrContains(" \"0", rows_[0].text[0]))));
  }

  // Takes the columns for which it holds, and gives their number.
  size_t Take(absl::FunctionRef<bool(size_t)> holds) {
    layout_.taken.resize(width());
    layout_.labels.clear();
    size_t count = 0;
    for (size_t i = 0; i < width(); ++i) {
      layout_.taken[i] = holds(i);
      if (!layout_.taken[i] || ++count > 9) continue;
      absl::StrAppend(&layout_.labels, count == 1 ? "" : ", ",
                      count == 9        ? "..."
                      : Name(i).empty() ? absl::StrCat(i + 1)
                                        : Quoted(Name(i)));
    }
    return count;
  }

  absl::Status Choose() {
    const size_t named = Take([this](size_t i) { return IsWanted(Name(i)); });
    // One column of 1,5 and 2,25 looks like two of whole numbers.
    const TextRow& top = rows_[0];
    if (const size_t comma = top.text.find(',');
        (!choice_.given || named == 1) && layout_.separator == ',' &&
        width() == 2 && Name(0).empty() && !has_every_name_ &&
        columns_[0].whole && columns_[1].whole && comma != 0 &&
        absl::ascii_isdigit(top.text[comma - 1])) {
      return top.Refuse(
          "is two columns or has a decimal comma; choose a column "
          "with --column, or save the file with decimal points");
    }
    if (named == 1) return absl::OkStatus();
    if (size_t number = 0;
        named > 1 || choice_.given.value_or("all") != "all") {
      if (named == 0 && absl::SimpleAtoi(*choice_.given, &number) &&
          Take([number](size_t i) { return i + 1 == number; }) == 1)
        return absl::OkStatus();
      Take([](size_t) { return true; });
      return absl::InvalidArgumentError(absl::StrCat(
          named > 1 ? "several columns are named " : "it has no column ",
          Quoted(choice_.given.value_or(choice_.parameter)),
          "; its columns are ", layout_.labels,
          ", and --column takes a name or a number from 1"));
    }
    const bool list = width() == 1 || (rows_.size() == 1 && names_.empty());
    const bool all = choice_.given || list;
    const size_t count = Take([&](size_t i) {
      const bool numbers =
          columns_[i].numbers != 0 || (all && !columns_[i].has_text);
      return list || (numbers && !IsIndex(i, /*sure=*/all));
    });
    layout_.wraps = count == width() && count > 1;
    if (count == 1 || (all && count > 1)) return absl::OkStatus();
    if (count == 0)
      return top.Refuse(
          "has only row numbers and text; choose a column with --column");
    return top.Refuse(
        absl::StrCat("is in several columns of numbers (", layout_.labels,
                     "); choose one with --column, or read them row by row "
                     "with --column all. If it is a title, start it with #"));
  }

  const ColumnChoice& choice_;
  std::vector<TextRow> above_;       // The lines above the first number.
  std::vector<TextRow> rows_;        // The first rows from there on.
  const TextRow* header_ = nullptr;  // If it is one of `above_`.
  Cells names_;                      // One for each column, or none.
  bool has_every_name_ = false;
  std::vector<ColumnFacts> columns_;
  TextLayout layout_;
};

}  // namespace

absl::StatusOr<TextLayout> FindLayout(const InputFile& file,
                                      const ColumnChoice& choice) {
  return LayoutFinder(choice).Run(file);
}

}  // namespace gammad::cli
