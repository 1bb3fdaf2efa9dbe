#include "server/trial.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/descriptor.h"
#include "common/stopwatch.h"
#include "engine/checks/tested_queues.h"
#include "nlohmann/json.hpp"
#include "spdlog/spdlog.h"

namespace gammad {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Module, distribution, operation)

namespace {

// What the two processes tell each other, through a file in memory that is the
// child's standard input.
struct Handover {
  std::vector<Module> modules = {kStartUpModules.begin(),
                                 kStartUpModules.end()};
  BinaryCache::Binaries binaries = {};
};

std::string PathOf(int descriptor) {
  return absl::StrCat("/proc/self/fd/", descriptor);
}

void Write(int descriptor, const Handover& handover) {
  nlohmann::json all = {{"modules", handover.modules},
                        {"binaries", nlohmann::json::object()}};
  for (const auto& [key, binary] : handover.binaries)
    all["binaries"][key] = nlohmann::json::binary(binary);
  std::ofstream file(PathOf(descriptor), std::ios::binary);
  nlohmann::json::to_cbor(all, file);
}

// If the file was cut short, as by `ulimit -f`, modules are compiled again.
Handover Read(int descriptor) {
  const nlohmann::json all = nlohmann::json::from_cbor(
      std::ifstream(PathOf(descriptor), std::ios::binary), /*strict=*/true,
      /*allow_exceptions=*/false);
  Handover handover;
  if (!all.is_object()) return handover;
  all.at("modules").get_to(handover.modules);
  for (const auto& [key, binary] : all.at("binaries").items())
    handover.binaries[key] = binary.get_binary();
  return handover;
}

}  // namespace

absl::Status TryInChild(const std::vector<std::string>& ids,
                        const std::set<Module>& modules,
                        const BackendOptions& options) {
  std::vector<std::string> arguments = {
      "gammad", "--trial", "--devices=" + absl::StrJoin(ids, ","),
      absl::StrCat("--hang-timeout=",
                   absl::ToDoubleSeconds(options.hang_timeout))};
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(),
                         [](std::string& argument) { return argument.data(); });
  const Descriptor shared(memfd_create("gammad-trial", MFD_CLOEXEC));
  if (!shared.valid())
    return absl::InternalError(
        absl::ErrnoToStatus(errno, "preparing a trial process").message());
  Write(shared.get(),
        {{modules.begin(), modules.end()}, options.binaries->Copy()});
  const absl::Cleanup take_binaries = [&] {
    options.binaries->Add(Read(shared.get()).binaries);
  };
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, shared.get(), STDIN_FILENO);
  // A driver's last words would break a log of JSON lines.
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
  Handover given;
  // Started by hand, it must not overwrite whatever is its input.
  if (struct stat input{}; fstat(STDIN_FILENO, &input) == 0 &&
                           S_ISREG(input.st_mode) && input.st_nlink == 0) {
    given = Read(STDIN_FILENO);
    options.binaries->Add(std::move(given.binaries));
    options.binaries->Watch([](const BinaryCache::Binaries& binaries) {
      Write(STDIN_FILENO, {.binaries = binaries});
    });
  }
  const Devices devices = FindDevices(selection, options).value_or(Devices());
  {
    std::vector<std::jthread> threads;
    threads.reserve(devices.size());
    for (const auto& device : devices) {
      threads.emplace_back([&device, &given, &options] {
        const absl::Status status =
            OpenTestedQueues(*device,
                             std::make_shared<WantedModules>(given.modules),
                             options.note)
                .status();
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
