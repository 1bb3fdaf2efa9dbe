// Where the values of a text file are, as its first thousand rows tell.

#ifndef GAMMAD_CLI_FILES_TEXT_LAYOUT_H_
#define GAMMAD_CLI_FILES_TEXT_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cli/files/input_file.h"

namespace gammad::cli {

// Which column the user means.
struct ColumnChoice {
  // A name, a number from 1, or "all".
  std::optional<std::string> given = std::nullopt;
  // Without that, a column of this name is the one.
  std::string usual_name = {};
};

struct TextLayout {
  bool Takes(size_t index) const {
    return column ? index == *column
                  : index >= skipped.size() || !skipped[index];
  }

  uint64_t first_line = 1;  // Of the values.
  absl::string_view separator;
  // A row has from `fewest` fields to `most`, not counting empty ones at its
  // end against `most`.
  size_t fewest = 0;
  size_t most = SIZE_MAX;
  // The one column of values. Without it, they are in all but the skipped ones.
  std::optional<size_t> column;
  std::vector<bool> skipped;
  // What the user should know of the choices that were made.
  std::vector<std::string> notes;
};

// Fails where several columns could be meant.
absl::StatusOr<TextLayout> FindLayout(const InputFile& file,
                                      const ColumnChoice& choice);

// Whether a row among the values is to be passed over: a comment, or nothing
// but separators.
bool IsFiller(absl::string_view row);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_TEXT_LAYOUT_H_
