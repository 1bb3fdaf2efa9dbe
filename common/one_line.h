#ifndef GAMMAD_COMMON_ONE_LINE_H_
#define GAMMAD_COMMON_ONE_LINE_H_

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"

namespace gammad {

// The text with its control characters escaped, so that a path or a name inside
// it can neither start a new line of a log nor command a terminal.
inline std::string OneLine(absl::string_view text) {
  std::string line;
  for (const unsigned char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&line, "\\x%02x", c);
    } else {
      line.push_back(c);
    }
  }
  return line;
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_ONE_LINE_H_
