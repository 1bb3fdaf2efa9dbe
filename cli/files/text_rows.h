// The rows, fields and numbers of a text file, as R, Fortran, pandas and
// spreadsheets write them.

#ifndef GAMMAD_CLI_FILES_TEXT_ROWS_H_
#define GAMMAD_CLI_FILES_TEXT_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cli/files/input_file.h"

namespace gammad::cli {

struct TextRow {
  std::string text;
  uint64_t line = 0;  // Where it begins, counted from 1.
};

// Gives the lines that are not blank, with any kind of line end. A row goes on
// over a line end that lies within quotes. The file must outlive the reader.
class RowReader {
 public:
  explicit RowReader(const InputFile& file) : file_(file) {}

  // False at the end of the file.
  absl::StatusOr<bool> Next(TextRow& row);

 private:
  absl::StatusOr<bool> AppendLine(std::string& text);

  const InputFile& file_;
  uint64_t offset_ = 0;  // Of the next block.
  std::string block_;
  absl::string_view unread_;
  bool after_return_ = false;
  uint64_t lines_ = 0;
};

// What may lie between fields, besides a comma, a semicolon or a tab.
constexpr absl::string_view kAnyBlanks = " \t";
constexpr absl::string_view kNoSeparator = "";

// The first of tab, semicolon and comma that the row has outside quotes, or
// else kAnyBlanks.
absl::string_view SeparatorOf(absl::string_view row);

// Visits each field with its index, without its quotes and the blanks around
// it. Returns how many there were.
size_t ForEachField(absl::string_view row, absl::string_view separator,
                    absl::FunctionRef<void(size_t, absl::string_view)> visit);

// A number as C or Fortran writes it, with a decimal point or a decimal comma.
// A word for a missing value, such as NA, is NaN.
std::optional<double> ParseCell(absl::string_view field);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_TEXT_ROWS_H_
