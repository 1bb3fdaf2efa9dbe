#include "cli/run/agent.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/run/health.h"
#include "cli/run/link.h"
#include "cli/run/network.h"
#include "cli/run/plan.h"
#include "cli/run/scheduler.h"
#include "cli/run/signals.h"
#include "cli/run/variables.h"
#include "common/exit_status.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gammad::launcher {
namespace {

// Before its first success, a daemon has this many tries. After, it has any.
constexpr int kFirstTries = 3;
// A daemon that served for this long is restarted at once. The pause for any
// other grows up to this.
constexpr absl::Duration kSteady = absl::Seconds(10);

// Asking for a CPU that the site has reserved is no error while others remain.
absl::Status KeepToCpus(const std::string& list) {
  if (list.empty()) return absl::OkStatus();
  GAMMAD_ASSIGN_OR_RETURN(cpu_set_t cpus, ParseCpus(list));
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    CPU_AND(&cpus, &cpus, &allowed);
  if (sched_setaffinity(0, sizeof(cpus), &cpus) == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the job has none of the CPUs ", list));
}

absl::StatusOr<Command> PrepareDaemon(const Plan& plan, const Folder& folder,
                                      const Address& address) {
  GAMMAD_ASSIGN_OR_RETURN(const Identity own,
                          Certify(plan.authority, Unbracketed(address.host)));
  GAMMAD_RETURN_IF_ERROR(folder.Write("node.pem", own.certificate + own.key));
  GAMMAD_RETURN_IF_ERROR(plan.Equip(folder));
  // Intel's driver caches nothing unless the folder exists.
  mkdir(folder.PathOf(kCacheFolder).c_str(), S_IRWXU);
  Command command;
  command.environment =
      DaemonEnvironment(command.environment, plan.options, folder);
  const bool debug =
      ValueOf(command.environment, "GAMMAD_LOG_LEVEL") == "debug";
  command.words = {
      plan.daemon, "--listen=unix:" + folder.PathOf(kSocketFile),
      "--listen=" + address.ToString(),
      "--tls-cert=" + folder.PathOf("node.pem"),
      "--tls-key=" + folder.PathOf("node.pem"),
      "--tokens=" + folder.PathOf(kTokenFile), "--until-eof",
      // A scheduler may signal every process of the job.
      "--ignore-signals",
      absl::StrCat("--grace=", absl::ToDoubleSeconds(plan.options.grace)),
      // In the form that OnLine sorts.
      "--log-format=text", debug ? "--log-level=debug" : "--log-level=info"};
  for (const std::string& setting : plan.options.settings)
    command.words.push_back("--" + setting);
  return command;
}

class Supervisor {
 public:
  Supervisor(Command daemon, Address socket, Address address,
             const NodeOptions& options, const Signals& signals, Link& link)
      : daemon_(std::move(daemon)),
        socket_(std::move(socket)),
        address_(std::move(address)),
        options_(options),
        signals_(signals),
        link_(link) {}

  // Until the head says stop, or the daemon has failed ever to start.
  absl::Status Run() {
    absl::Duration pause;
    for (int tries = 1; !stopping_; ++tries) {
      absl::Status end = RunOnce();
      if (stopping_) break;
      if (!announced_ && (tries == kFirstTries || absl::IsInvalidArgument(end)))
        return end;
      if (serving_ && serving_->Elapsed() > kSteady)
        pause = absl::ZeroDuration();
      if (announced_) Log(absl::StrCat(end.message(), "; restarting it"));
      for (const Stopwatch paused; !stopping_ && paused.Elapsed() < pause;)
        Wait(pause - paused.Elapsed());
      pause = std::clamp(2 * pause, absl::Milliseconds(100), kSteady);
    }
    return absl::OkStatus();
  }

 private:
  // One daemon's life. The status says how it ended, and is never OK.
  absl::Status RunOnce() {
    serving_.reset();
    last_words_.clear();
    GAMMAD_ASSIGN_OR_RETURN(Pipe lifeline, Pipe::Open());
    GAMMAD_ASSIGN_OR_RETURN(Pipe log, Pipe::Open());
    daemon_.input = lifeline.reader.get();
    daemon_.output = log.writer.get();
    GAMMAD_ASSIGN_OR_RETURN(Process process, Process::Start(daemon_));
    log.writer = Descriptor();
    log_ = std::move(log.reader);
    reader_ = {};

    GAMMAD_RETURN_IF_ERROR(AwaitHealth(process));
    while (!process.Ended() && !stopping_) Wait(absl::InfiniteDuration());
    lifeline.writer = Descriptor();
    const absl::Duration limit = options_.grace + kDaemonExitTime;
    for (const Stopwatch draining; !process.Ended();) {
      if (draining.Elapsed() > limit) {
        Log("gammad did not stop, and is being killed");
        return absl::DeadlineExceededError("gammad did not stop");
      }
      Wait(limit - draining.Elapsed());
    }
    while (log_.valid() && AwaitInput(log_.get(), absl::ZeroDuration()))
      ReadLog();
    const int status = *process.Ended();
    return {WIFEXITED(status) && WEXITSTATUS(status) == kExitBadInput
                ? absl::StatusCode::kInvalidArgument
                : absl::StatusCode::kUnavailable,
            absl::StrCat("gammad ", DescribeEnd(status),
                         last_words_.empty() ? "" : ": ", last_words_)};
  }

  // Until the daemon serves or has ended, or the head says stop. The probe has
  // a copy of the daemon's lifeline, so it must not outlive this.
  absl::Status AwaitHealth(Process& daemon) {
    GAMMAD_ASSIGN_OR_RETURN(Process probe, StartHealthProbe(socket_));
    for (const Stopwatch age; !daemon.Ended() && !stopping_;) {
      if (const std::optional<int> status = probe.Ended()) {
        if (*status != 0) {
          return absl::UnavailableError("the check of gammad's health " +
                                        DescribeEnd(*status));
        }
        OnServing();
        break;
      }
      // The head times the first start.
      const absl::Duration left = announced_ ? options_.timeout - age.Elapsed()
                                             : absl::InfiniteDuration();
      if (left <= absl::ZeroDuration())
        return absl::DeadlineExceededError("gammad hung while starting");
      Wait(left);
    }
    return absl::OkStatus();
  }

  void Wait(absl::Duration limit) {
    std::array<pollfd, 4> watched = {
        {{stopping_ ? -1 : link_.fd(), POLLIN, 0},
         {log_.get(), POLLIN, 0},
         {link_.has_unsent() ? link_.fd() : -1, POLLOUT, 0},
         {signals_.fd(), POLLIN, 0}}};
    const timespec time = absl::ToTimespec(
        std::clamp(limit, absl::ZeroDuration(), absl::Hours(24)));
    ppoll(watched.data(), watched.size(), &time, nullptr);
    if (watched[0].revents != 0 && !link_.Receive()) stopping_ = true;
    if (watched[1].revents != 0) ReadLog();
    link_.Flush();
    signals_.Next();  // Only SIGCHLD comes, and it has done its work.
  }

  void ReadLog() {
    const auto lines = reader_.Read(log_.get());
    if (!lines) {
      log_ = Descriptor();
      return;
    }
    for (const std::string& line : *lines) OnLine(line);
  }

  // Such as "[TIME] [gammad] [info] TEXT", or anything that a driver prints.
  void OnLine(absl::string_view line) {
    constexpr absl::string_view kLogger = "] [gammad] ";
    if (const size_t at = line.find(kLogger); at != absl::string_view::npos)
      line.remove_prefix(at + kLogger.size());
    const bool routine =
        absl::StartsWith(line, "[info]") || absl::StartsWith(line, "[debug]");
    if (serving_) {
      if (options_.verbose || !routine) Log(line);
      return;
    }
    // Held back, so that the head can name all the nodes with one cause at
    // once.
    const bool cause = !routine && !absl::StartsWith(line, "[warning]");
    if (cause && last_words_.size() < 1000)
      absl::StrAppend(&last_words_, last_words_.empty() ? "" : " ", line);
    if (options_.verbose || (!routine && !cause)) Log(line);
  }

  void OnServing() {
    serving_.emplace();
    if (!options_.verbose && !last_words_.empty()) Log(last_words_);
    last_words_.clear();
    if (std::exchange(announced_, true)) {
      Log("gammad is serving again");
    } else {
      link_.Send({kReady, address_.ToString()});
    }
  }

  void Log(absl::string_view text) {
    link_.Send({kLog, std::string(text.substr(0, kLongestText))});
  }

  Command daemon_;
  const Address socket_;   // For this node.
  const Address address_;  // For the others.
  const NodeOptions& options_;
  const Signals& signals_;
  Link& link_;
  bool announced_ = false;  // The head has been told kReady.
  bool stopping_ = false;

  // Of the current daemon.
  Descriptor log_;
  LineReader reader_;
  std::optional<Stopwatch> serving_;
  std::string last_words_;
};

absl::Status ServeNode(const Plan& plan, const std::string& host, Link& link) {
  GAMMAD_ASSIGN_OR_RETURN(const Signals signals, Signals::Take());
  GAMMAD_RETURN_IF_ERROR(KeepToCpus(plan.options.cpus));
  GAMMAD_ASSIGN_OR_RETURN(const Folder folder, Folder::Enter(plan.folder));
  // Held throughout, so that every restart finds the same port free.
  GAMMAD_ASSIGN_OR_RETURN(const Descriptor port, ReservePort(host));
  GAMMAD_ASSIGN_OR_RETURN(const Address address, LocalAddress(port));
  GAMMAD_ASSIGN_OR_RETURN(Command daemon, PrepareDaemon(plan, folder, address));
  daemon.prepare = [&signals] { signals.Restore(); };
  return Supervisor(std::move(daemon), {folder.PathOf(kSocketFile), "", 0},
                    address, plan.options, signals, link)
      .Run();
}

}  // namespace

absl::Status RunAgent() {
  IgnoreJobSignals();
  const Environment environment = CurrentEnvironment();
  GAMMAD_ASSIGN_OR_RETURN(const Plan plan,
                          Plan::Parse(ValueOf(environment, kPlanVariable)));
  GAMMAD_ASSIGN_OR_RETURN(const Address head, Address::Parse(plan.head));
  GAMMAD_ASSIGN_OR_RETURN(Descriptor socket, Connect(head));
  // The route to the head picks this node's address on the head's network.
  GAMMAD_ASSIGN_OR_RETURN(const Address own, LocalAddress(socket));
  Link link(std::move(socket));
  link.Send(
      {kHello, plan.password, IdentityOfAgent(plan.scheduler, environment)});
  if (HasSlurmMask(environment))
    link.Send({kSlurmMask, ValueOf(environment, kMaskVariable)});
  if (const absl::Status status = ServeNode(plan, own.host, link); !status.ok())
    link.Send({kFailed, std::string(status.message().substr(0, kLongestText))});
  return absl::OkStatus();
}

}  // namespace gammad::launcher
