#include "server/trial.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/stopwatch.h"
#include "server/pool/pool.h"
#include "server/pool/self_test.h"
#include "spdlog/spdlog.h"

namespace gammad {

absl::Status TryInChild(const std::vector<std::string>& ids,
                        const BackendOptions& options) {
  std::vector<std::string> arguments = {
      "gammad", "--trial", "--devices=" + absl::StrJoin(ids, ","),
      absl::StrCat("--hang-timeout=",
                   absl::ToDoubleSeconds(options.hang_timeout))};
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(),
                         [](std::string& argument) { return argument.data(); });
  // A driver's last words would break a log of JSON lines.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!spdlog::should_log(spdlog::level::debug)) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
                                     O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  pid_t child = 0;
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr,
                                argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return absl::InternalError(
        absl::ErrnoToStatus(error, "starting a trial process").message());

  // Building the modules takes time of its own, and can block for good.
  const absl::Duration limit = 2 * options.hang_timeout + absl::Minutes(2);
  int status = 0;
  for (const Stopwatch waiting; waitpid(child, &status, WNOHANG) == 0;
       absl::SleepFor(absl::Milliseconds(20))) {
    if (waiting.Elapsed() < limit) continue;
    kill(child, SIGKILL);
    // One that is stuck in the kernel may not die soon.
    std::thread(waitpid, child, nullptr, 0).detach();
    return absl::DeadlineExceededError(
        absl::StrCat("its self-test blocked a trial process for ",
                     absl::FormatDuration(limit)));
  }
  if (status == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat(
      "its self-test ended a trial process with ",
      WIFSIGNALED(status) ? absl::StrCat("signal ", WTERMSIG(status))
                          : "a fatal driver error",
      "; --log-level debug shows the driver's message"));
}

void RunTrial(const Selection& selection, const BackendOptions& options) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const Devices devices = FindDevices(selection, options).value_or(Devices());
  {
    std::vector<std::jthread> threads;
    threads.reserve(devices.size());
    for (const auto& device : devices) {
      threads.emplace_back([&device] {
        const absl::Status status = Prove(*device).status();
        if (!absl::IsAborted(status)) return;
        spdlog::error("{}: {}", device->info().id,
                      std::string(status.message()));
        std::_Exit(EXIT_FAILURE);
      });
    }
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace gammad
