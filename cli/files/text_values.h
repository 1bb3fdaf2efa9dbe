#ifndef GAMMAD_CLI_FILES_TEXT_VALUES_H_
#define GAMMAD_CLI_FILES_TEXT_VALUES_H_

#include <deque>

#include "cli/files/text_layout.h"

namespace gammad::cli {

struct TextValues {
  std::deque<double> values;       // It grows without ever holding them twice.
  std::vector<std::string> notes;  // What was chosen, and what was passed over.
  size_t columns = 1;              // That were read.
};

// A missing sample is NaN, and a missing parameter an error. It stops after the
// row that takes it past `most` values. An error names the line.
absl::StatusOr<TextValues> ReadTextValues(const InputFile& file,
                                          const ColumnChoice& choice,
                                          uint64_t most);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_FILES_TEXT_VALUES_H_
