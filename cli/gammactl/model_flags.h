// From --model, --data and --result to a model.
#ifndef GAMMAD_CLI_GAMMACTL_MODEL_FLAGS_H_
#define GAMMAD_CLI_GAMMACTL_MODEL_FLAGS_H_

#include <string>
#include <vector>

#include "cli/gammactl/arguments.h"

namespace gammad::cli {

// `paths` gets the files that were read.
absl::StatusOr<Distribution> ReadModel(const Arguments& arguments,
                                       std::vector<std::string>& paths);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_MODEL_FLAGS_H_
