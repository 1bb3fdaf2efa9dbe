#ifndef GAMMAD_CLI_FILES_TEXT_VALUES_H_
#define GAMMAD_CLI_FILES_TEXT_VALUES_H_

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/files/input_file.h"
#include "cli/files/text_layout.h"

namespace gammad::cli {

struct TextValues {
  std::deque<double> values;  // It grows without ever holding them twice.
  // The layout's notes, and any of the rows.
  std::vector<std::string> notes;
};

// The values that the layout points to, where an empty cell is NaN. It stops
// after the row that takes it past `most`. An error names the line.
absl::StatusOr<TextValues> ReadTextValues(const InputFile& file,
                                          const TextLayout& layout,
                                          uint64_t most);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_TEXT_VALUES_H_
