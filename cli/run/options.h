// The launcher's command line.
#ifndef GAMMAD_CLI_RUN_OPTIONS_H_
#define GAMMAD_CLI_RUN_OPTIONS_H_

#include <sched.h>

#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace gammad::launcher {

// The part that every node needs.
struct NodeOptions {
  std::vector<std::string> settings;  // NAME=VALUE, or NAME.
  std::string cpus;
  std::string ze_mask = "auto";
  absl::Duration timeout = absl::Minutes(5);
  absl::Duration grace = absl::Seconds(10);
  bool verbose = false;
};

struct Options {
  std::vector<std::string> job;
  std::string scheduler = "auto";
  std::vector<std::string> step_options;
  std::string bind;
  std::string tmpdir = "/tmp";
  NodeOptions node;
};

// Gives the exit status once help or an error has been printed.
std::variant<Options, int> ParseOptions(int argc, char** argv);

// From a list such as 1-8,53.
absl::StatusOr<cpu_set_t> ParseCpus(const std::string& list);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_OPTIONS_H_
