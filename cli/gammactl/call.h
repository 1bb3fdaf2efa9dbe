// From gammactl's flags and parameter files to a call of the library.
#ifndef GAMMAD_CLI_GAMMACTL_CALL_H_
#define GAMMAD_CLI_GAMMACTL_CALL_H_

#include <memory>
#include <vector>

#include "cli/gammactl/arguments.h"
#include "cli/gammactl/parameter_files.h"
#include "client/daemons/calls.h"
#include "client/summaries/summaries.h"

namespace gammad::cli {

// A valid call, with a seed.
struct Call {
  Distribution distribution;
  Samples samples = {};
  Work work = {};
  BoundWork bound = {};        // Unless it is a summary.
  Dimensions dimensions = {};  // Of all its values, rows included.
  std::shared_ptr<std::vector<double>> row =
      nullptr;  // What an argument points to.
  std::vector<std::string> model_files = {};
};

absl::StatusOr<Call> ToCall(const Arguments& arguments);

// The same for a summary, whose samples all have the same parameters.
absl::StatusOr<Call> ToSummary(const Arguments& arguments);

// As in "a 2, b 3".
std::string ParametersOf(const Work& work);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_CALL_H_
