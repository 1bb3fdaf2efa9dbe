// The environments of the job and of its daemons.
#ifndef GAMMAD_CLI_RUN_VARIABLES_H_
#define GAMMAD_CLI_RUN_VARIABLES_H_

#include <string>
#include <vector>

#include "cli/run/folder.h"
#include "cli/run/options.h"
#include "cli/run/process.h"
#include "common/address.h"

namespace gammad::launcher {

inline constexpr const char* kMaskVariable = "ZE_AFFINITY_MASK";

// Whether that variable is Slurm's doing. A login node has none to tell by.
bool HasSlurmMask(const Environment& environment);

// Says so where the user's own variables look wrong, but does not change those.
Environment JobEnvironment(Environment environment, const NodeOptions& options,
                           const Folder& folder,
                           const std::vector<Address>& daemons,
                           bool nodes_have_slurm_masks);

// From the agent's own, which has the masks that the scheduler gave its node.
Environment DaemonEnvironment(Environment environment,
                              const NodeOptions& options, const Folder& folder);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_VARIABLES_H_
