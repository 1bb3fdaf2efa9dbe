#ifndef GAMMAD_CLI_GAMMACTL_PARAMETER_FILES_H_
#define GAMMAD_CLI_GAMMACTL_PARAMETER_FILES_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/files/binary_array.h"
#include "cli/gammactl/arguments.h"
#include "gammad/sampler.h"

namespace gammad::cli {

struct ParameterFiles {
  std::vector<Argument> arrays = {};
  std::optional<Dimensions> dimensions = std::nullopt;  // If a file is a .npy.
  std::optional<uint64_t> count = std::nullopt;         // If any file is given.
};

// Opens the files of flags such as --shape-file, which must agree in size and
// dimensions.
absl::StatusOr<ParameterFiles> OpenParameterFiles(const Arguments& arguments);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_PARAMETER_FILES_H_
