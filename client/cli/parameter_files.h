#ifndef GAMMAD_CLIENT_CLI_PARAMETER_FILES_H_
#define GAMMAD_CLIENT_CLI_PARAMETER_FILES_H_

#include <optional>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/npy.h"
#include "client/parameters.h"

namespace gammad::cli {

struct ParameterFiles {
  Parameters parameters;
  // Those of the files, if any is given.
  std::optional<Dimensions> dimensions;
  std::optional<uint64_t> count;
};

// Opens --shape-file and --scale-file or --rate-file, which must be of one
// shape.
absl::StatusOr<ParameterFiles> OpenParameterFiles(const Arguments& arguments);

}  // namespace gammad::cli

#endif  // GAMMAD_CLIENT_CLI_PARAMETER_FILES_H_
