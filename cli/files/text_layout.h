// Where the values of a text file are, as its first thousand rows tell.

#ifndef GAMMAD_CLI_FILES_TEXT_LAYOUT_H_
#define GAMMAD_CLI_FILES_TEXT_LAYOUT_H_

#include "cli/files/text_rows.h"

namespace gammad::cli {

// Which column the user means.
struct ColumnChoice {
  // A name, a number from 1, or "all".
  std::optional<std::string> given = std::nullopt;
  // Empty for samples. Parameters may well be 0, 1, 2, and one that is lost
  // moves all after it, so less is taken for granted about them.
  std::string parameter = {};
};

struct TextLayout {
  uint64_t first_line = 1;  // Below the header.
  char separator = kNoSeparator;
  std::vector<bool> taken;         // For each column, whether it is read.
  std::vector<std::string> names;  // Of them all, if the file has a header.
  std::string labels;              // Of those, for messages.
  bool wraps = false;       // The rows are pieces of one list, of any lengths.
  uint64_t last_title = 0;  // The last line passed over that could hold values.
};

// Fails where the file could be understood in several ways.
absl::StatusOr<TextLayout> FindLayout(const InputFile& file,
                                      const ColumnChoice& choice);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_TEXT_LAYOUT_H_
