// The head: the gammad-run that the user starts.
#ifndef GAMMAD_CLI_RUN_HEAD_H_
#define GAMMAD_CLI_RUN_HEAD_H_

#include "cli/run/options.h"

namespace gammad::launcher {

// Starts the daemons, runs the job, and drains them. Gives the exit status.
absl::StatusOr<int> RunHead(const Options& options);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_HEAD_H_
