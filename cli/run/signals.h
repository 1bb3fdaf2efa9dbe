// The signals that users and schedulers send to a job.
#ifndef GAMMAD_CLI_RUN_SIGNALS_H_
#define GAMMAD_CLI_RUN_SIGNALS_H_

#include <csignal>
#include <optional>

#include "absl/status/statusor.h"
#include "cli/run/process.h"
#include "common/descriptor.h"

namespace gammad::launcher {

// For this process and the programs that it starts.
void IgnoreJobSignals();

// Turns them, and SIGCHLD, into input for as long as the process lives. Any
// that are being ignored, as under nohup, stay so.
class Signals {
 public:
  static absl::StatusOr<Signals> Take();

  int fd() const { return fd_.get(); }

  // The next one that has come, other than SIGCHLD. Never blocks.
  std::optional<int> Next() const;

  // In a child, undoes Take.
  void Restore() const;

 private:
  Descriptor fd_;
  sigset_t earlier_mask_{};
};

// A terminal or a scheduler may signal the launcher's whole process group. The
// job is in it, and may take a second signal for an order to die at once. No
// call tells how a signal was addressed, but an idle member of the group can.
class Witness {
 public:
  // Call it after Signals::Take, and before opening anything that must close.
  static absl::StatusOr<Witness> Start();

  // Whether it too has just had this signal. Takes up to 0.1 seconds.
  bool Saw(int signal) const;

 private:
  Witness(Descriptor socket, Process process)
      : socket_(std::move(socket)), process_(std::move(process)) {}

  Descriptor socket_;
  Process process_;
};

}  // namespace gammad::launcher

#endif  // GAMMAD_CLI_RUN_SIGNALS_H_
