#include "cli/run/head.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/run/fleet.h"
#include "cli/run/network.h"
#include "cli/run/plan.h"
#include "cli/run/scheduler.h"
#include "cli/run/signals.h"
#include "cli/run/variables.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"

namespace gammad::launcher {
namespace {

// As a shell has them.
constexpr int kExitCannotRun = 126;
constexpr int kExitNotFound = 127;
constexpr int kExitSignalBase = 128;

// Makes room for a link to every node, and gives the earlier limit.
absl::StatusOr<rlimit> AllowLinks(size_t nodes) {
  rlimit earlier{};
  getrlimit(RLIMIT_NOFILE, &earlier);
  const rlim_t needed = nodes + Fleet::kMostStrangers + 64;
  const rlimit raised = {earlier.rlim_max, earlier.rlim_max};
  if (earlier.rlim_max >= needed && setrlimit(RLIMIT_NOFILE, &raised) == 0)
    return earlier;
  return absl::ResourceExhaustedError(
      absl::StrCat(nodes, " nodes need ", needed,
                   " open files, but `ulimit -Hn` is ", earlier.rlim_max));
}

absl::StatusOr<Plan> MakePlan(const Options& options,
                              const std::filesystem::path& self) {
  Plan plan;
  plan.options = options.node;
  plan.daemon = self.parent_path() / "gammad";
  if (access(plan.daemon.c_str(), X_OK) != 0) {
    return absl::NotFoundError(absl::StrCat("there is no ", Quoted(plan.daemon),
                                            "; it belongs beside gammad-run"));
  }
  GAMMAD_ASSIGN_OR_RETURN(plan.folder, Folder::NewPath(options.tmpdir));
  GAMMAD_ASSIGN_OR_RETURN(plan.password, RandomHex(32));
  GAMMAD_ASSIGN_OR_RETURN(plan.token, RandomHex(32));
  GAMMAD_ASSIGN_OR_RETURN(plan.authority, NewAuthority());
  return plan;
}

// One run, once all that it needs is in place.
struct Launch {
  absl::StatusOr<int> Run(Command command) {
    if (options.node.verbose)
      Say("running " + absl::StrJoin(command.words, " "));
    // The job's input and output are its own.
    const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    command.input = nothing.get();
    command.output = STDERR_FILENO;
    command.prepare = [this] {
      // Out of reach of signals to the job's terminal, group or session.
      setsid();
      signals.Restore();
    };
    GAMMAD_ASSIGN_OR_RETURN(Process step, Process::Start(command));
    absl::StatusOr<int> status = AwaitDaemonsAndRunJob(step, command.words[0]);
    Drain(step);
    return status;
  }

  absl::StatusOr<int> AwaitDaemonsAndRunJob(Process& step,
                                            const std::string& program) {
    const absl::Duration timeout = options.node.timeout;
    const Stopwatch age;
    // What the agents sent may be read after their step has ended.
    while (!fleet.settled() && age.Elapsed() < timeout &&
           (!step.Ended() || fleet.any_linked())) {
      fleet.Wait(timeout - age.Elapsed());
      if (const std::optional<int> signal = signals.Next()) {
        Say(absl::StrCat("signal ", *signal, " came before the job started"));
        return kExitSignalBase + *signal;
      }
    }
    GAMMAD_ASSIGN_OR_RETURN(
        const std::vector<Address> daemons,
        fleet.Daemons(step.Ended() ? absl::StrCat("when ", program, " ",
                                                  DescribeEnd(*step.Ended()))
                                   : "after " + absl::FormatDuration(timeout)));
    if (options.node.verbose) {
      Say(absl::StrFormat("all %d daemons are healthy after %.1f s",
                          daemons.size(),
                          absl::ToDoubleSeconds(age.Elapsed())));
    }
    return RunJob(daemons);
  }

  bool JobIsSrun() const {
    return std::filesystem::path(options.job.front()).filename() == "srun";
  }

  int RunJob(const std::vector<Address>& daemons) {
    const auto prepare = [this] {
      // The job stays in this process group, and so keeps the terminal. But in
      // a batch job, srun is better off where only Forward can signal it.
      if (JobIsSrun() &&
          !Descriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC)).valid())
        setpgid(0, 0);
      // It would lose its daemons, so let it checkpoint.
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      setrlimit(RLIMIT_NOFILE, &open_files);
      signals.Restore();
    };
    absl::StatusOr<Process> job =
        Process::Start({.words = options.job,
                        .environment = JobEnvironment(
                            CurrentEnvironment(), options.node, folder, daemons,
                            fleet.has_slurm_masks()),
                        .prepare = prepare});
    if (!job.ok()) {
      Say(job.status().message());
      return absl::IsNotFound(job.status()) ? kExitNotFound : kExitCannotRun;
    }
    while (!job->Ended()) {
      fleet.Wait(absl::InfiniteDuration());
      while (const std::optional<int> signal = signals.Next())
        Forward(*signal, *job);
    }
    const int status = *job->Ended();
    return WIFSIGNALED(status) ? kExitSignalBase + WTERMSIG(status)
                               : WEXITSTATUS(status);
  }

  void Forward(int signal, Process& job) const {
    if (witness.Saw(signal) && getpgid(job.pid()) == getpgrp()) return;
    if (signal == SIGTERM && JobIsSrun() &&
        TerminateRanksOf(job.pid(), CurrentEnvironment()))
      return;
    job.Signal(signal);
  }

  void Drain(Process& step) {
    const auto wait = [this](absl::Duration limit, const auto& done) {
      for (const Stopwatch age; !done() && age.Elapsed() < limit;) {
        fleet.Wait(limit - age.Elapsed());
        signals.Next();  // Everything is stopping already.
      }
      return done();
    };
    const auto ended = [&step] { return step.Ended().has_value(); };
    fleet.Dismiss();
    wait(options.node.grace + 2 * kDaemonExitTime,
         [this] { return !fleet.any_linked(); });
    // A step that is still waiting for a node will not end by itself.
    if (wait(absl::Seconds(fleet.all_joined() ? 10 : 1), ended)) return;
    step.Signal(SIGTERM);
    if (!wait(absl::Seconds(5), ended)) killpg(step.pid(), SIGKILL);
  }

  const Options& options;
  const Signals& signals;
  const Witness& witness;
  const Folder& folder;
  Fleet& fleet;
  rlimit open_files;
};

}  // namespace

absl::StatusOr<int> RunHead(const Options& options) {
  std::error_code error;
  const auto self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return absl::ErrnoToStatus(error.value(), "/proc/self/exe");
  Environment environment = CurrentEnvironment();
  GAMMAD_ASSIGN_OR_RETURN(Plan plan, MakePlan(options, self));
  GAMMAD_ASSIGN_OR_RETURN(const Allocation allocation,
                          Allocation::Find(options.scheduler, environment));
  const bool alone = allocation.scheduler == "none" && options.bind.empty();
  GAMMAD_ASSIGN_OR_RETURN(const std::string host,
                          ChooseHost(alone ? "127.0.0.1" : options.bind));
  GAMMAD_ASSIGN_OR_RETURN(const rlimit open_files,
                          AllowLinks(allocation.nodes.size()));

  GAMMAD_ASSIGN_OR_RETURN(const Signals signals, Signals::Take());
  GAMMAD_ASSIGN_OR_RETURN(const Witness witness, Witness::Start());
  // Under salloc the head's node has no agent, yet the job may start there.
  GAMMAD_ASSIGN_OR_RETURN(const Folder folder, Folder::Enter(plan.folder));
  GAMMAD_RETURN_IF_ERROR(plan.Equip(folder));
  GAMMAD_ASSIGN_OR_RETURN(
      Fleet fleet,
      Fleet::Listen(host, allocation.nodes, plan.password, signals.fd()));
  plan.head = fleet.address().ToString();
  plan.scheduler = allocation.scheduler;
  environment[kPlanVariable] = plan.ToString();
  GAMMAD_ASSIGN_OR_RETURN(
      Command step, allocation.Step({self, kAgentFlag}, options.step_options,
                                    std::move(environment), folder));
  return Launch{options, signals, witness, folder, fleet, open_files}.Run(
      std::move(step));
}

}  // namespace gammad::launcher
