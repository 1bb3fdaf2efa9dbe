#include "cli/files/text_values.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/files/text_rows.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad::cli {
namespace {

// Tells a decimal comma from one that groups thousands.
class CommaWatch {
 public:
  explicit CommaWatch(absl::string_view separator)
      : surely_decimal_(separator == ";") {}

  void See(absl::string_view number, uint64_t line) {
    const size_t comma = number.find(',');
    if (comma == absl::string_view::npos) {
      has_points_ = has_points_ || absl::StrContains(number, '.');
      return;
    }
    if (first_.empty())
      first_ = absl::StrCat("line ", line, " has ", Quoted(number));
    surely_decimal_ = surely_decimal_ || comma + 4 != number.size() ||
                      comma > 3 || number[0] == '0';
  }

  absl::Status Verdict() const {
    if (first_.empty() || (surely_decimal_ && !has_points_))
      return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        first_,
        ", whose comma may be a decimal mark or group thousands; save the "
        "numbers with decimal points and no grouping"));
  }

 private:
  bool surely_decimal_;
  bool has_points_ = false;
  std::string first_;  // Where the first comma is.
};

class ValueCollector {
 public:
  explicit ValueCollector(const TextLayout& layout)
      : layout_(layout), commas_(layout.separator) {}

  size_t size() const { return values_.size(); }

  absl::Status AddRow(const TextRow& row) {
    size_t filled = 0;
    absl::Status status;
    total_line_.reset();
    const size_t before = values_.size();
    const size_t fields = ForEachField(
        row.text, layout_.separator, [&](size_t i, absl::string_view field) {
          if (field.empty()) return;
          // Empty cells count only if something follows them in the row.
          for (; filled < i; ++filled) {
            if (layout_.Takes(filled)) values_.push_back(std::nan(""));
          }
          filled = i + 1;
          if (layout_.Takes(i)) {
            if (status.ok()) status = AddCell(field, row.line);
          } else if (absl::EqualsIgnoreCase(field, "total") ||
                     absl::EqualsIgnoreCase(field, "sum")) {
            total_line_ = row.line;
          }
        });
    if (fields < layout_.fewest || filled > layout_.most) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", row.line, ", ", Quoted(row.text), ", has ", fields,
          fields == 1 ? " field" : " fields", ", but line ", layout_.first_line,
          " has ", layout_.most, Advice(row.line)));
    }
    if (values_.size() == before) values_.push_back(std::nan(""));
    return status;
  }

  absl::StatusOr<std::deque<double>> Finish() && {
    GAMMAD_RETURN_IF_ERROR(commas_.Verdict());
    if (total_line_) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", *total_line_, " is a row of totals; remove it"));
    }
    return std::move(values_);
  }

 private:
  absl::Status AddCell(absl::string_view field, uint64_t line) {
    const std::optional<double> x = ParseCell(field);
    if (!x) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", line, " has ", Quoted(field),
          ", which is not a number such as 1234.5 or 1.5e-3",
          std::ranges::any_of(field, absl::ascii_isdigit) ? "" : Advice(line)));
    }
    commas_.See(field, line);
    values_.push_back(*x);
    return absl::OkStatus();
  }

  // A title with a number in it passes for the first row of values.
  const char* Advice(uint64_t line) const {
    return line > layout_.first_line && line < layout_.first_line + 10
               ? ". If the lines above it are a title, start them with #"
               : "";
  }

  const TextLayout& layout_;
  CommaWatch commas_;
  std::optional<uint64_t> total_line_;  // If the latest row is one of totals.
  std::deque<double> values_;
};

}  // namespace

absl::StatusOr<TextValues> ReadTextValues(const InputFile& file,
                                          const TextLayout& layout,
                                          uint64_t most) {
  RowReader reader(file);
  ValueCollector collector(layout);
  TextValues read = {{}, layout.notes};
  // In a single column, a blank line may be an empty cell.
  bool watch_for_gap = layout.most == 1;
  uint64_t next_line = layout.first_line;
  for (TextRow row; collector.size() <= most;) {
    GAMMAD_ASSIGN_OR_RETURN(const bool found, reader.Next(row));
    if (!found) break;
    if (row.line < layout.first_line) continue;
    if (watch_for_gap && row.line != next_line) {
      read.notes.push_back(absl::StrCat("line ", next_line,
                                        " is blank; blank lines are skipped"));
      watch_for_gap = false;
    }
    next_line = row.line + 1;
    if (IsFiller(row.text)) continue;
    GAMMAD_RETURN_IF_ERROR(collector.AddRow(row));
  }
  GAMMAD_ASSIGN_OR_RETURN(read.values, std::move(collector).Finish());
  return read;
}

}  // namespace gammad::cli
