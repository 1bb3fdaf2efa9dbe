#include "cli/files/text_values.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "cli/files/binary_array.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

struct Collector {
  absl::Status Add(const TextRow& row) {
    const Cells cells = row.Split(layout.separator);
    const size_t width = layout.taken.size();
    const bool fits = cells.size() >= width && Filled(cells) <= width;
    if (row.IsEmpty() || (row.IsComment() && !(fits && MayBeRow(row, cells)))) {
      const bool blank = row.Split(kAnyBlanks).empty() &&
                         (layout.separator != '\t' || cells.size() == 1);
      // A spreadsheet writes the empty cell of a lone column as a blank line.
      if (row.IsEmpty() && (!blank || (width == 1 && parameters)))
        if_more.Update(row.Refuse("has no value; fill it in or remove it"));
      if (!blank && skipped == 0) skipped = row.line;
      return absl::OkStatus();
    }
    GAMMAD_RETURN_IF_ERROR(if_more);
    if (row.text.starts_with("# "))
      return row.Refuse("is a comment or a row; remove it, or remove its #");
    if (!fits && !(layout.wraps && (Filled(cells) <= width ||
                                    layout.separator == kAnyBlanks))) {
      return row.Refuse(absl::StrCat("has ", cells.size(), " of ", width,
                                     " cells", Advice(row)));
    }
    if_last = absl::OkStatus();
    for (size_t i = 0; i < (fits ? width : Filled(cells)); ++i) {
      if (layout.wraps || layout.taken[i]) {
        GAMMAD_RETURN_IF_ERROR(AddCell(row, cells[i]));
      } else if (IsOneOf(cells[i], "total|sum|mean|average")) {
        if_last = row.Refuse("is a row of totals; remove it");
      }
    }
    return absl::OkStatus();
  }

  // Whether a line that starts with # could be a row whose label does.
  bool MayBeRow(const TextRow& row, const Cells& cells) const {
    for (size_t i = 1; i < layout.taken.size(); ++i) {
      if (cells[i].empty() ? layout.taken[i] : ParseCell(cells[i]).has_value())
        return layout.separator != kAnyBlanks || !row.text.starts_with("# ");
    }
    return false;
  }

  // A title with a number in it passes for the first row of values.
  const char* Advice(const TextRow& row) const {
    const bool near = row.line < layout.first_line + 10 && !read.values.empty();
    return near ? ". If the lines above it are a title, start them with #" : "";
  }

  absl::Status AddCell(const TextRow& row, absl::string_view cell) {
    const auto refuse = [&](absl::string_view clause) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", row.line, " has ", Quoted(cell), ", ", clause));
    };
    const std::optional<double> x = cell.empty() ? NAN : ParseCell(cell);
    // What is left of #1 is a number, but the cell is not.
    if (!x || (row.IsComment() && layout.taken[0]))
      return refuse(absl::StrCat(
          "which is not a number such as 1234.5 or 1.5e-3", Advice(row)));
    if (parameters && std::isnan(*x))
      return refuse("a missing value; fill it in");
    if (uint64_t whole = 0;
        std::abs(*x) >= 0x1p53 &&
        absl::SimpleAtoi(absl::StripPrefix(cell, "-"), &whole) &&
        !FitsF64(whole))
      return refuse("which an f64 cannot hold; add .0 to have it rounded");
    has_points |= absl::StrContains(cell, '.');
    if (const size_t comma = cell.find(','); comma != cell.npos) {
      has_decimal_commas |= layout.separator == ';' || comma > 3 ||
                            comma + 4 != cell.size() || cell[0] == '0';
      if (first_comma.ok())
        first_comma = refuse(
            "whose comma may be a decimal mark or group thousands; save the "
            "numbers with decimal points and no grouping");
    }
    read.values.push_back(*x);
    return absl::OkStatus();
  }

  const TextLayout& layout;
  const bool parameters;
  TextValues read = {};
  uint64_t skipped = 0;  // The first line among the values that had none.
  bool has_points = false, has_decimal_commas = false;
  // Errors that depend on the rest of the file.
  absl::Status if_more = {}, if_last = {}, first_comma = {};
};

}  // namespace

absl::StatusOr<TextValues> ReadTextValues(const InputFile& file,
                                          const ColumnChoice& choice,
                                          uint64_t most) {
  GAMMAD_ASSIGN_OR_RETURN(const TextLayout layout, FindLayout(file, choice));
  RowReader reader(file);
  Collector all = {layout, !choice.parameter.empty()};
  for (TextRow row; all.read.values.size() <= most;) {
    GAMMAD_ASSIGN_OR_RETURN(const bool found, reader.Next(row));
    if (!found) break;
    if (row.line >= layout.first_line) GAMMAD_RETURN_IF_ERROR(all.Add(row));
  }
  GAMMAD_RETURN_IF_ERROR(all.if_last);
  if (all.has_points || !all.has_decimal_commas)
    GAMMAD_RETURN_IF_ERROR(all.first_comma);
  std::vector<std::string>& notes = all.read.notes;
  if (layout.last_title != 0)
    notes.push_back(absl::StrCat("line ", layout.last_title,
                                 " and any above it are taken for a header"));
  if (std::ranges::count(layout.taken, false) != 0)
    notes.push_back("reading column " + layout.labels);
  if (all.skipped != 0)
    notes.push_back(
        absl::StrCat("line ", all.skipped, " and any like it are skipped"));
  all.read.columns = std::ranges::count(layout.taken, true);
  return std::move(all.read);
}

}  // namespace gammad::cli
