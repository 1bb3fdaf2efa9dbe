#ifndef GAMMAD_CLI_RUN_HEALTH_H_
#define GAMMAD_CLI_RUN_HEALTH_H_

#include "absl/status/statusor.h"
#include "cli/run/process.h"
#include "common/address.h"

namespace gammad::launcher {

// A child that asks the daemon's health service again and again, and exits with
// status 0 once the answer is SERVING. It is a child because gRPC starts
// threads, and gammad-run must have only one.
absl::StatusOr<Process> StartHealthProbe(const Address& daemon);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_HEALTH_H_
