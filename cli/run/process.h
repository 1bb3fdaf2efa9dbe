// Child processes and their environments. gammad-run has one thread, so a child
// may do anything between fork and exec.
#ifndef GAMMAD_CLI_RUN_PROCESS_H_
#define GAMMAD_CLI_RUN_PROCESS_H_

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/descriptor.h"

namespace gammad::launcher {

using Environment = std::map<std::string, std::string>;

Environment CurrentEnvironment();

// Empty if the variable is not set.
std::string ValueOf(const Environment& environment, const std::string& name);

struct Command {
  std::vector<std::string> words;  // The first is sought on the PATH.
  Environment environment = CurrentEnvironment();
  int input = -1;   // Standard input. A negative one is inherited.
  int output = -1;  // Standard output and error, likewise.
  std::function<void()> prepare = nullptr;  // Runs in the child.
};

// A child that is killed, if need be, when this is destroyed.
class Process {
 public:
  // NOT_FOUND if there is no such program.
  static absl::StatusOr<Process> Start(const Command& command);

  // Runs `body` in a copy of this process, which dies with it.
  static absl::StatusOr<Process> Fork(const std::function<void()>& body);

  Process(Process&& other) noexcept
      : pid_(std::exchange(other.pid_, 0)), status_(other.status_) {}
  ~Process();

  pid_t pid() const { return pid_; }

  // Does nothing once the child has ended.
  void Signal(int signal);

  // Its status as waitpid gives it, once it has ended. Never blocks.
  std::optional<int> Ended();

 private:
  explicit Process(pid_t pid) : pid_(pid) {}

  pid_t pid_;
  std::optional<int> status_;
};

// Such as "exited with status 3".
std::string DescribeEnd(int wait_status);

struct Pipe {
  static absl::StatusOr<Pipe> Open();

  Descriptor reader;
  Descriptor writer;
};

// All that a short command prints, whatever its status.
absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& words);

// Whether `fd` became readable, or ended, in time.
bool AwaitInput(int fd, absl::Duration limit);

// Writes a line to standard error, with control characters escaped.
void Say(absl::string_view text);

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_PROCESS_H_
