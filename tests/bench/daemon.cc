#include "tests/bench/daemon.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"

namespace gammad::bench {

absl::StatusOr<std::shared_ptr<Daemon>> Daemon::Start(
    std::vector<std::string> flags) {
  auto daemon = std::make_shared<Daemon>();
  std::string folder = "/tmp/gammad-bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    return absl::ErrnoToStatus(errno, "mkdtemp");
  daemon->folder_ = folder;

  const std::string program = std::filesystem::read_symlink("/proc/self/exe")
                                  .replace_filename("gammad");
  flags.insert(flags.begin(), {program, "--listen", daemon->address()});
  std::vector<char*> argv(flags.size() + 1);
  std::ranges::transform(flags, argv.begin(),
                         [](std::string& flag) { return flag.data(); });
  if (const int error = posix_spawn(&daemon->pid_, program.c_str(), nullptr,
                                    nullptr, argv.data(), environ)) {
    return absl::ErrnoToStatus(error, program);
  }
  while (waitpid(daemon->pid_, nullptr, WNOHANG) == 0) {
    daemon->client_ = Client::Connect({.server = daemon->address()});
    if (daemon->client_.ok()) return daemon;
    absl::SleepFor(absl::Milliseconds(50));
  }
  daemon->pid_ = 0;
  return absl::UnavailableError("the daemon did not start");
}

Daemon::~Daemon() {
  if (pid_ != 0) {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Daemon::PeakMemory() const {
  std::ifstream status(absl::StrCat("/proc/", pid_, "/status"));
  for (std::string line; std::getline(status, line);) {
    absl::string_view value = line;
    if (absl::ConsumePrefix(&value, "VmHWM:")) {
      return std::string(absl::StripAsciiWhitespace(value));
    }
  }
  return "unknown";
}

}  // namespace gammad::bench
