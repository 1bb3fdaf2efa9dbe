// Bearer tokens, as files hold them.

#ifndef GAMMAD_COMMON_TOKEN_FILE_H_
#define GAMMAD_COMMON_TOKEN_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gammad {

struct NamedToken {
  std::string name;  // Empty if its line has none.
  std::string secret;
  int line;
};

// Each line is blank, a comment that starts with #, "TOKEN" or "NAME TOKEN". No
// error shows any of the file's text.
absl::StatusOr<std::vector<NamedToken>> ReadTokenFile(const std::string& path);

}  // namespace gammad

#endif  // GAMMAD_COMMON_TOKEN_FILE_H_
