#ifndef GAMMAD_CLI_RUN_NODE_FILE_H_
#define GAMMAD_CLI_RUN_NODE_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gammad::launcher {

// The hosts of a PBS node file, or of a host file as people write one for
// mpiexec. Each comes once, in the file's order. Comments and counts of slots
// are left out, as in "n1 slots=4  # ours" and "n2:4".
absl::StatusOr<std::vector<std::string>> ReadNodeFile(const std::string& path);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_NODE_FILE_H_
