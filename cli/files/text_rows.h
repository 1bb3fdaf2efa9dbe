// The rows, cells and numbers of a text file, as R, Fortran, pandas, Stan and
// spreadsheets write them.

#ifndef GAMMAD_CLI_FILES_TEXT_ROWS_H_
#define GAMMAD_CLI_FILES_TEXT_ROWS_H_

#include <optional>
#include <string>
#include <vector>

#include "cli/files/input_file.h"

namespace gammad::cli {

// Separators, besides a comma, a semicolon and a tab.
constexpr char kAnyBlanks = ' ';
constexpr char kNoSeparator = '\0';

// Each is without its quotes and the blanks around it.
using Cells = std::vector<absl::string_view>;

struct TextRow {
  // The first of tab, semicolon, comma and blanks that it has outside quotes.
  char Separator() const;
  Cells Split(char separator) const;  // Without the # of a comment.
  bool IsComment() const;
  bool IsEmpty() const;  // It has nothing but separators.
  // An error that names it, and goes on with `clause`.
  absl::Status Refuse(absl::string_view clause) const;

  std::string text;
  uint64_t line = 0;  // Where it begins, counted from 1.
};

// Gives the lines, with any kind of line end. A row goes on over a line end
// that lies within quotes. The file must outlive the reader.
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

// How many cells there are up to the last that is not empty.
size_t Filled(const Cells& cells);

// Whether it is one of the words, which have | between them, in any case.
bool IsOneOf(absl::string_view cell, absl::string_view words);

// A number as C or Fortran writes it, with a decimal point or a decimal comma.
// A word for a missing value, such as NA, is NaN.
std::optional<double> ParseCell(absl::string_view cell);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_TEXT_ROWS_H_
