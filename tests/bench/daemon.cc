#include "tests/bench/daemon.h"

#include <fcntl.h>

#include <cstdlib>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/status_macros.h"

namespace gammad::bench {

absl::StatusOr<std::shared_ptr<Daemon>> Daemon::Start(
    const std::string& program, std::vector<std::string> flags,
    std::vector<std::string> variables) {
  auto daemon = std::make_shared<Daemon>();
  std::string folder = "/tmp/gammad-bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    return absl::ErrnoToStatus(errno, "mkdtemp");
  daemon->folder_ = folder;

  flags.insert(flags.begin(), {Beside(program), "--listen", daemon->address()});
  variables.emplace_back("GAMMAD_LOG_LEVEL=warning");
  GAMMAD_ASSIGN_OR_RETURN(daemon->process_, Child::Start(flags, variables));
  while (daemon->process_->Running()) {
    daemon->client_ = Client::Connect({.server = daemon->address()});
    if (daemon->client_.ok()) return daemon;
    absl::SleepFor(absl::Milliseconds(50));
  }
  return absl::UnavailableError("the daemon did not start");
}

Daemon::~Daemon() {
  process_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Daemon::PeakMemory() const {
  std::ifstream status(absl::StrCat("/proc/", process_->pid(), "/status"));
  for (std::string line; std::getline(status, line);) {
    absl::string_view value = line;
    if (absl::ConsumePrefix(&value, "VmHWM:")) {
      return std::string(absl::StripAsciiWhitespace(value));
    }
  }
  return "unknown";
}

}  // namespace gammad::bench
