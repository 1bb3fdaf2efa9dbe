#include "cli/run/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>

#include "common/status_macros.h"

namespace gammad::launcher {
namespace {

constexpr std::array kJobSignals = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                    SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

void Testify(int socket) {
  // So that killall, given the launcher's name, does not look like a group.
  prctl(PR_SET_NAME, "signal-witness");
  for (int signal = 0; read(socket, &signal, sizeof(signal)) > 0;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    // Some schedulers signal a job's processes one by one.
    const timespec patience = absl::ToTimespec(absl::Milliseconds(100));
    const bool saw = sigtimedwait(&asked, nullptr, &patience) == signal;
    send(socket, &saw, sizeof(saw), MSG_NOSIGNAL);
  }
}

}  // namespace

void IgnoreJobSignals() {
  for (const int signal : kJobSignals) std::signal(signal, SIG_IGN);
}

absl::StatusOr<Signals> Signals::Take() {
  // If a parent left this ignored, children's statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t taken;
  sigemptyset(&taken);
  sigaddset(&taken, SIGCHLD);
  for (const int signal : kJobSignals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&taken, signal);
  }
  Signals signals;
  signals.fd_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals.fd_.valid()) return absl::ErrnoToStatus(errno, "signalfd");
  // A log that has closed, or has reached `ulimit -f`, is no reason to abandon
  // the job.
  sigaddset(&taken, SIGPIPE);
  sigaddset(&taken, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &taken, &signals.earlier_mask_);
  return signals;
}

std::optional<int> Signals::Next() const {
  for (signalfd_siginfo info{}; read(fd(), &info, sizeof(info)) > 0;) {
    if (info.ssi_signo != SIGCHLD) return info.ssi_signo;
  }
  return std::nullopt;
}

void Signals::Restore() const {
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

absl::StatusOr<Witness> Witness::Start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return absl::ErrnoToStatus(errno, "socketpair");
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  GAMMAD_ASSIGN_OR_RETURN(Process process,
                          Process::Fork([&] { Testify(theirs.get()); }));
  return Witness(std::move(ours), std::move(process));
}

bool Witness::Saw(int signal) const {
  bool saw = false;
  return send(socket_.get(), &signal, sizeof(signal), MSG_NOSIGNAL) > 0 &&
         read(socket_.get(), &saw, sizeof(saw)) > 0 && saw;
}

}  // namespace gammad::launcher
