// What each of gammactl's subcommands does. Results go to standard output, and
// everything else to standard error.
#ifndef GAMMAD_CLI_GAMMACTL_COMMANDS_H_
#define GAMMAD_CLI_GAMMACTL_COMMANDS_H_

#include "absl/status/status.h"
#include "cli/gammactl/arguments.h"

namespace gammad::cli {

absl::Status RunCalls(const Arguments& arguments);
absl::Status RunCancel(const Arguments& arguments);
absl::Status RunUsage(const Arguments& arguments);
absl::Status RunDevices(const Arguments& arguments);
absl::Status RunDistributions(const Arguments& arguments);
absl::Status RunHealth(const Arguments& arguments);
absl::Status RunSample(const Arguments& arguments);
absl::Status RunMoments(const Arguments& arguments);
absl::Status RunHistogram(const Arguments& arguments);
absl::Status RunQuantiles(const Arguments& arguments);
absl::Status RunVerify(const Arguments& arguments);
absl::Status RunAudit(const Arguments& arguments);
absl::Status RunBench(const Arguments& arguments);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_COMMANDS_H_
