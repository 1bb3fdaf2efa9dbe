// What the head tells the agents. It holds secrets, so it travels in a
// variable: anyone can read a command line, the nodes may share no file system,
// and mpiexec gives standard input to one rank only.
#ifndef GAMMAD_CLI_RUN_PLAN_H_
#define GAMMAD_CLI_RUN_PLAN_H_

#include <string>

#include "absl/status/statusor.h"
#include "cli/run/credentials.h"
#include "cli/run/folder.h"
#include "cli/run/options.h"

namespace gammad::launcher {

inline constexpr const char* kPlanVariable = "GAMMAD_RUN_PLAN";
inline constexpr const char* kAgentFlag = "--agent";

// A daemon that is still there this long after its grace period is killed.
inline constexpr absl::Duration kDaemonExitTime = absl::Seconds(3);

struct Plan {
  static absl::StatusOr<Plan> Parse(const std::string& text);
  std::string ToString() const;

  // Writes the files that a client needs to reach other nodes.
  absl::Status Equip(const Folder& place) const;

  std::string head;  // Its address.
  // Opens a link, which is not encrypted, and so is not the token.
  std::string password;
  std::string token;
  Identity authority;
  std::string folder;
  std::string daemon;  // The program's path.
  std::string scheduler;
  NodeOptions options;
};

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_PLAN_H_
