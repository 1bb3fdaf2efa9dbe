#include <fcntl.h>
#include <unistd.h>

#include <variant>

#include "absl/strings/string_view.h"
#include "cli/run/agent.h"
#include "cli/run/head.h"
#include "cli/run/options.h"
#include "cli/run/plan.h"
#include "cli/run/process.h"
#include "common/exit_status.h"

// NOLINTNEXTLINE(bugprone-exception-escape): out of memory is fatal.
int main(int argc, char** argv) {
  namespace launcher = gammad::launcher;
  // Otherwise a socket could take the number of a closed standard stream.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  const auto report = [](const absl::Status& status) {
    if (!status.ok()) launcher::Say(status.message());
    return gammad::ExitStatus(status);
  };
  if (argc == 2 && absl::string_view(argv[1]) == launcher::kAgentFlag)
    return report(launcher::RunAgent());
  const auto parsed = launcher::ParseOptions(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto job = launcher::RunHead(std::get<launcher::Options>(parsed));
  return job.ok() ? *job : report(job.status());
}
