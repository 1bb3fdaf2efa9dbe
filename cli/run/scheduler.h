// All that differs between Slurm, PBS and a plain machine.
#ifndef GAMMAD_CLI_RUN_SCHEDULER_H_
#define GAMMAD_CLI_RUN_SCHEDULER_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/run/folder.h"
#include "cli/run/process.h"

namespace gammad::launcher {

struct Node {
  std::string name;
  std::string identity;  // What IdentityOfAgent gives there.
};

struct Allocation {
  // `choice` is a scheduler's name, or auto.
  static absl::StatusOr<Allocation> Find(const std::string& choice,
                                         const Environment& environment);

  // The step: one command that runs `agent` once on every node, with all of the
  // job's CPUs and GPUs, and that takes none of them from the job.
  absl::StatusOr<Command> Step(const std::vector<std::string>& agent,
                               const std::vector<std::string>& extra_options,
                               Environment environment,
                               const Folder& folder) const;

  std::string scheduler;  // slurm, pbs or none.
  std::vector<Node> nodes;
};

std::string IdentityOfAgent(const std::string& scheduler,
                            const Environment& environment);

// srun answers SIGTERM by killing its ranks outright. This has Slurm give them
// SIGTERM instead. False if that srun is running no step.
bool TerminateRanksOf(pid_t srun, const Environment& environment);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_SCHEDULER_H_
