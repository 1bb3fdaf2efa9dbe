#include "cli/files/text_layout.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/files/text_rows.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

constexpr size_t kRowsToSee = 1000;
// Fortran writes a whole array as one row, so only these are told apart.
constexpr size_t kColumnsToSee = 4096;
// Fewer whole numbers in a row could well be values.
constexpr size_t kLongRun = 16;

using Fields = std::vector<std::string>;

Fields FirstFields(absl::string_view row, absl::string_view separator) {
  Fields fields;
  ForEachField(row, separator, [&fields](size_t i, absl::string_view field) {
    if (i < kColumnsToSee) fields.emplace_back(field);
  });
  return fields;
}

bool IsDigits(absl::string_view field) {
  return !field.empty() && std::ranges::all_of(field, absl::ascii_isdigit);
}

bool HasDecimalNumber(absl::string_view text) {
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] == '.' && absl::ascii_isdigit(text[i - 1]) &&
        absl::ascii_isdigit(text[i + 1]))
      return true;
  }
  return false;
}

// A damaged number counts too, or the row would pass for a header and be lost.
bool HasValues(absl::string_view row) {
  const Fields fields = FirstFields(row, SeparatorOf(row));
  if (row.front() == '#') return ParseCell(fields[0]).has_value();
  return std::ranges::any_of(fields, [](const std::string& field) {
    const bool full_width_digit = field >= "０" && field < "：";
    return ParseCell(field) || full_width_digit ||
           (HasDecimalNumber(field) &&
            (absl::ascii_isdigit(field[0]) ||
             std::ranges::none_of(field, absl::ascii_isalpha)));
  });
}

// What the first rows hold in one column.
struct ColumnFacts {
  void Add(absl::string_view field) {
    const std::optional<double> x = ParseCell(field);
    if (!x) return;
    if (numbers == 0) first = *x;
    whole = whole && *x == std::floor(*x);
    counts_up =
        whole && counts_up && *x == first + static_cast<double>(numbers);
    bare_digits += IsDigits(field) ? 1 : 0;
    ++numbers;
  }

  std::optional<std::string> name;
  size_t numbers = 0;
  size_t bare_digits = 0;
  double first = 0;
  bool whole = true;
  bool counts_up = true;
};

class LayoutFinder {
 public:
  absl::StatusOr<TextLayout> Run(const InputFile& file,
                                 const ColumnChoice& choice) && {
    GAMMAD_RETURN_IF_ERROR(ReadFirstRows(file));
    layout_.separator = SeparatorOf(rows_[0].text);
    if (FirstFields(rows_[0].text, layout_.separator).size() <= 1)
      layout_.separator = kNoSeparator;
    if (!header_ && StartsWithNumbersAsNames()) {
      header_ = rows_[0];
      rows_.erase(rows_.begin());
    }
    if (header_in_doubt_) {
      layout_.notes.push_back(
          absl::StrCat("everything up to line ", header_->line, ", ",
                       Quoted(header_->text), ", is taken for a header"));
    }
    layout_.first_line = rows_[0].line;
    columns_ = FactsOf(rows_);
    MeasureWidth();
    NameColumns();
    GAMMAD_RETURN_IF_ERROR(choice.given ? ChooseGiven(*choice.given)
                                        : ChooseUnaided(choice.usual_name));
    if (layout_.column && filled_ > 1)
      layout_.notes.push_back("reading column " + Label(*layout_.column));
    return std::move(layout_);
  }

 private:
  absl::Status ReadFirstRows(const InputFile& file) {
    RowReader reader(file);
    size_t bytes = 0;
    for (TextRow row;
         rows_.size() < 2 || (rows_.size() < kRowsToSee && bytes < 1 << 22);) {
      GAMMAD_ASSIGN_OR_RETURN(const bool found, reader.Next(row));
      if (!found) break;
      if (rows_.empty() && !HasValues(row.text)) {
        NoteRowAbove(row);
      } else if (!IsFiller(row.text)) {
        bytes += row.text.size();
        rows_.push_back(std::move(row));
      }
    }
    if (rows_.empty()) return absl::InvalidArgumentError("it holds no numbers");
    return absl::OkStatus();
  }

  // The last row above the values is the header. NumPy writes it as a comment.
  void NoteRowAbove(TextRow& row) {
    if (row.text.front() == '#') {
      row.text.erase(0, 1);
      comment_ = std::move(row);
    } else if (!IsFiller(row.text)) {
      header_in_doubt_ = header_ || HasDecimalNumber(row.text);
      header_ = std::move(row);
    }
  }

  std::vector<ColumnFacts> FactsOf(std::span<const TextRow> rows) const {
    std::vector<ColumnFacts> columns;
    for (const TextRow& row : rows) {
      const Fields fields = FirstFields(row.text, layout_.separator);
      columns.resize(std::max(columns.size(), fields.size()));
      for (size_t i = 0; i < fields.size(); ++i) columns[i].Add(fields[i]);
    }
    return columns;
  }

  // Columns may be named by whole numbers, such as years. pandas names them 0,
  // 1, 2 by default, and writes no float so.
  bool StartsWithNumbersAsNames() {
    const Fields names = FirstFields(rows_[0].text, layout_.separator);
    const std::vector<ColumnFacts> below = FactsOf(std::span(rows_).subspan(1));
    if (below.size() != names.size()) return false;
    size_t numbers = 0;
    bool from_zero = true;
    bool floats_below = true;
    bool word_above_numbers = false;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!ParseCell(names[i])) {
        word_above_numbers |= !names[i].empty() && below[i].numbers != 0;
        continue;
      }
      if (!IsDigits(names[i])) return false;
      from_zero &= names[i] == absl::StrCat(numbers++);
      floats_below &= below[i].bare_digits == 0;
    }
    if (numbers == 0) return false;
    if (from_zero && names[0].empty()) return true;
    header_in_doubt_ = word_above_numbers || (from_zero && floats_below);
    return header_in_doubt_;
  }

  void MeasureWidth() {
    layout_.most = ForEachField(rows_[0].text, layout_.separator,
                                [this](size_t i, absl::string_view field) {
                                  if (!field.empty()) filled_ = i + 1;
                                });
    columns_.resize(std::min(layout_.most, kColumnsToSee));
    // The first row may lack its last value.
    for (size_t i = filled_; i < columns_.size(); ++i) {
      if (columns_[i].numbers != 0) filled_ = i + 1;
    }
    layout_.fewest = filled_;
  }

  void NameColumns() {
    if (!header_ && !comment_) return;
    Fields names =
        FirstFields((header_ ? header_ : comment_)->text, layout_.separator);
    header_width_ = names.size();
    // R gives the column of row names no field in the header.
    if (header_ && names.size() + 1 == filled_) names.insert(names.begin(), "");
    if (names.size() < filled_ ||
        (names.size() > filled_ && layout_.separator == kAnyBlanks)) {
      return;
    }
    for (size_t i = 0; i < std::min(names.size(), columns_.size()); ++i)
      columns_[i].name = names[i];
  }

  // `sure` leaves out a short run of 1, 2, 3, which could be values.
  bool IsIndex(size_t i, bool sure) const {
    const ColumnFacts& column = columns_[i];
    // It needs another column beside it, if only one with a name and no values.
    if (filled_ == 1 &&
        (columns_.size() == 1 || columns_[1].name.value_or("").empty()))
      return false;
    if (i == 0 && column.whole && column.name && column.name->empty())
      return true;
    return column.counts_up &&
           (column.numbers >= kLongRun ||
            (!sure && (column.first == 0 || column.first == 1)));
  }

  std::string Label(size_t i) const {
    const std::string name = columns_[i].name.value_or("");
    return name.empty() ? absl::StrCat(i + 1) : Quoted(name);
  }

  template <typename Predicate>
  std::vector<size_t> ColumnsThat(Predicate holds) const {
    std::vector<size_t> found;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (holds(i)) found.push_back(i);
    }
    return found;
  }

  std::vector<size_t> Named(absl::string_view name) const {
    name = absl::StripAsciiWhitespace(name);
    return ColumnsThat([&](size_t i) {
      return !name.empty() &&
             absl::EqualsIgnoreCase(columns_[i].name.value_or(""), name);
    });
  }

  std::string Labels(std::span<const size_t> columns) const {
    constexpr size_t kMostToName = 8;
    return absl::StrJoin(
               columns.first(std::min(columns.size(), kMostToName)), ", ",
               [this](std::string* out, size_t i) { out->append(Label(i)); }) +
           (columns.size() > kMostToName ? ", ..." : "");
  }

  void ChooseAll() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      layout_.skipped.push_back(
          rows_.size() > 1 &&
          (columns_[i].numbers == 0 || IsIndex(i, /*sure=*/true)));
    }
    // Fortran and R wrap a long array, so its last row may be shorter.
    if (std::ranges::count(layout_.skipped, true) == 0) {
      layout_.fewest = 0;
      if (layout_.separator == kAnyBlanks) layout_.most = SIZE_MAX;
    }
  }

  absl::Status ChooseGiven(const std::string& given) {
    const std::vector<size_t> named = Named(given);
    size_t number = 0;
    if (named.size() > 1) {
      return absl::InvalidArgumentError(
          absl::StrCat("several columns are named ", Quoted(given),
                       "; give the number of one, counted from 1"));
    }
    if (named.size() == 1) {
      layout_.column = named[0];
    } else if (given == "all") {
      ChooseAll();
    } else if (absl::SimpleAtoi(given, &number) && number >= 1 &&
               number <= columns_.size()) {
      layout_.column = number - 1;
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("it has no column ", Quoted(given), "; its columns are ",
                       Labels(ColumnsThat([](size_t) { return true; }))));
    }
    return absl::OkStatus();
  }

  // One column of 1,5 and 2,25 looks like two of whole numbers.
  bool MayHaveDecimalCommas() const {
    return layout_.separator == "," && layout_.most == 2 && filled_ == 2 &&
           header_width_ != 2 &&
           std::ranges::none_of(rows_, [](const TextRow& row) {
             return row.text.find_first_of(".\"") != std::string::npos;
           });
  }

  // A title with a number in it passes for the first row of values.
  bool MayStartWithTitle() const {
    const Fields fields = FirstFields(rows_[0].text, layout_.separator);
    return !ColumnsThat([&](size_t i) {
              return columns_[i].numbers != 0 && !fields[i].empty() &&
                     !ParseCell(fields[i]);
            }).empty();
  }

  absl::Status ChooseUnaided(const std::string& usual_name) {
    if (MayHaveDecimalCommas()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", rows_[0].line, ", ", Quoted(rows_[0].text),
          ", is two columns or has a decimal comma; choose a column with "
          "--column, or save the file with decimal points"));
    }
    if (const std::vector<size_t> named = Named(usual_name);
        named.size() == 1) {
      layout_.column = named[0];
      return absl::OkStatus();
    }
    if (rows_.size() == 1 && !columns_[0].name) {
      ChooseAll();
      return absl::OkStatus();
    }
    const std::vector<size_t> possible = ColumnsThat([this](size_t i) {
      return (columns_[i].numbers != 0 || layout_.most == 1) &&
             !IsIndex(i, /*sure=*/false);
    });
    if (possible.size() == 1) {
      layout_.column = possible[0];
      return absl::OkStatus();
    }
    if (possible.empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "its rows, such as ", Quoted(rows_[0].text), " on line ",
          rows_[0].line,
          ", hold only row numbers and text; choose a column with --column"));
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "from line ", rows_[0].line, " on it has several columns of numbers (",
        Labels(possible),
        "); choose one with --column, or read them row by row with --column "
        "all",
        MayStartWithTitle() ? ". If that line is a title, start it with #"
                            : ""));
  }

  std::optional<TextRow> header_;
  bool header_in_doubt_ = false;  // It may be a damaged row of values.
  std::optional<TextRow> comment_;
  size_t header_width_ = 0;
  std::vector<TextRow> rows_;  // The first of those with values.
  size_t filled_ = 0;          // The columns, up to the last that has content.
  std::vector<ColumnFacts> columns_;
  TextLayout layout_;
};

}  // namespace

absl::StatusOr<TextLayout> FindLayout(const InputFile& file,
                                      const ColumnChoice& choice) {
  return LayoutFinder().Run(file, choice);
}

bool IsFiller(absl::string_view row) {
  // "" alone is how pandas writes a missing value in a single column.
  return row == "#" || absl::StartsWith(row, "# ") ||
         (row != "\"\"" &&
          row.find_first_not_of(",;\t \"") == absl::string_view::npos);
}

}  // namespace gammad::cli
