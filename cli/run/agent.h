// The agent: gammad-run on each node, which keeps that node's daemon running.
#ifndef GAMMAD_CLI_RUN_AGENT_H_
#define GAMMAD_CLI_RUN_AGENT_H_

#include "absl/status/status.h"

namespace gammad::launcher {

// Follows the plan in its environment until the head ends the link, and ignores
// signals. Only a failure that it could not tell the head is an error, since
// some mpiexecs answer one by killing every node.
absl::Status RunAgent();

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_AGENT_H_
