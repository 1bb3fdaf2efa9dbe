#include "cli/run/options.h"

#include <algorithm>
#include <array>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/run/process.h"
#include "common/exit_status.h"
#include "common/flag_docs.h"
#include "common/flag_values.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

constexpr const char* kFooter =
    R"(The job follows --, and gets these variables:
  GAMMAD_SERVER                  the daemon on each rank's own node
  GAMMAD_NODES                   every node's daemon, with commas
  GAMMAD_CA, GAMMAD_TOKEN_FILE   this job's credentials for those

Examples:
  gammad-run -- srun ./simulation
  gammad-run --bind hsn0 --set memory=8GiB -- mpiexec -n 24 -ppn 12 ./simulation
  gammad-run -- sh -c 'gammactl moments --server $GAMMAD_NODES --shape 2 --count 1e11')";

// The daemon's flags that the agent gives, or that would shut the job out.
constexpr std::array<absl::string_view, 10> kOwnSettings = {
    "listen",    "tls-cert",       "tls-key", "tls-client-ca", "tokens",
    "until-eof", "ignore-signals", "grace",   "log-format",    "log-level"};

constexpr double kMostSeconds = 1e6;

void Declare(CLI::App& app, Options& options) {
  const auto text = [&app](const char* flag, const char* type, auto& value,
                           const char* help) {
    return app.add_option(flag, value, help)
        ->type_name(type)
        ->allow_extra_args(false);
  };
  NodeOptions& node = options.node;
  text("--set", "NAME=VALUE", node.settings,
       "A setting of the daemons, as in `gammad --help`; may be repeated");
  text("--scheduler", "", options.scheduler,
       "Whose allocation this is; none is this machine alone")
      ->check(CLI::IsMember({"auto", "slurm", "pbs", "none"}))
      ->capture_default_str();
  text("--step-option", "WORD", options.step_options,
       "One more word for the daemons' srun or mpiexec; may be repeated");
  text("--bind", "INTERFACE|ADDRESS", options.bind,
       "This node's place on the network that the daemons are to use")
      ->check(RefuseEmpty);
  text("--cpus", "LIST", node.cpus, "Keep the daemons to CPUs such as 1-8,53")
      ->check(RefuseEmpty);
  text("--ze-mask", "", node.ze_mask, "What ZE_AFFINITY_MASK's numbers count")
      ->check(CLI::IsMember({"auto", "cards", "tiles"}))
      ->capture_default_str();
  text("--tmpdir", "FOLDER", options.tmpdir,
       "A node-local folder for sockets, credentials and module caches")
      ->capture_default_str();
  AddSeconds(app, "--timeout", node.timeout, kMostSeconds,
             "How long the daemons have to become healthy");
  AddSeconds(app, "--grace", node.grace, kMostSeconds,
             "How long running calls have once the job has ended");
  app.add_flag("--verbose", node.verbose,
               "Show the daemons' whole logs, and not only their warnings")
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

absl::Status Check(const Options& options) {
  if (options.job.empty()) {
    return absl::InvalidArgumentError(
        "name the job after --, as in: gammad-run -- srun ./simulation");
  }
  for (const std::string& setting : options.node.settings) {
    const std::string name = setting.substr(0, setting.find('='));
    if (!absl::ascii_islower(name[0]) || name == "help" || name == "version") {
      return absl::InvalidArgumentError(absl::StrCat(
          "--set is ", Quoted(setting), "; it must be like memory=8GiB"));
    }
    if (std::ranges::count(kOwnSettings, name) != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--set cannot change ", name, ", which gammad-run sets"));
    }
  }
  return options.node.cpus.empty() ? absl::OkStatus()
                                   : ParseCpus(options.node.cpus).status();
}

}  // namespace

std::variant<Options, int> ParseOptions(int argc, char** argv) {
  Options options;
  // CLI11 never sees the job, whose words it would interpret.
  char** const end = argv + argc;
  char** const mark = std::find(argv + 1, end, absl::string_view("--"));
  if (mark != end) options.job.assign(mark + 1, end);
  CLI::App app("Runs a job with a gammad on every node of its allocation.",
               "gammad-run");
  SetFooter(app, kFooter);
  app.set_version_flag("--version", GAMMAD_VERSION);
  AddDescribeFlags(app);
  Declare(app, options);
  absl::Status status;
  try {
    RefuseBareEquals({argv, mark});
    app.parse(mark - argv, argv);
    status = Check(options);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    status = absl::InvalidArgumentError(absl::StrCat(
        error.what(), "; the form is gammad-run [OPTIONS] -- JOB"));
  }
  if (status.ok()) return options;
  Say(status.message());
  return kExitBadInput;
}

absl::StatusOr<cpu_set_t> ParseCpus(const std::string& list) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (const absl::string_view range : absl::StrSplit(list, ',')) {
    const std::vector<absl::string_view> ends =
        absl::StrSplit(range, absl::MaxSplits('-', 1));
    uint32_t first = 0;
    uint32_t last = 0;
    if (!absl::SimpleAtoi(ends.front(), &first) ||
        !absl::SimpleAtoi(ends.back(), &last) || first > last ||
        last >= CPU_SETSIZE) {
      return absl::InvalidArgumentError(
          absl::StrCat("--cpus is ", Quoted(list), "; it must list CPUs below ",
                       CPU_SETSIZE, ", such as 1-8,53"));
    }
    for (uint32_t cpu = first; cpu <= last; ++cpu) CPU_SET(cpu, &cpus);
  }
  return cpus;
}

}  // namespace gammad::launcher
