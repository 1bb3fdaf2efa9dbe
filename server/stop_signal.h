#ifndef GAMMAD_SERVER_STOP_SIGNAL_H_
#define GAMMAD_SERVER_STOP_SIGNAL_H_

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "absl/synchronization/notification.h"
#include "common/exit_status.h"
#include "spdlog/spdlog.h"

namespace gammad {

// Takes SIGINT and SIGTERM. While the daemon is starting, or on a second
// signal, it ends the process at once with status 0. Make it before any thread,
// and never destroy it.
class StopSignal {
 public:
  // With `ignore`, those two are dropped and only Raise counts.
  explicit StopSignal(bool ignore) : own_(ignore ? SIGRTMIN : SIGTERM) {
    sigemptyset(&signals_);
    sigaddset(&signals_, own_);
    if (ignore) {
      std::signal(SIGINT, SIG_IGN);
      std::signal(SIGTERM, SIG_IGN);
    } else {
      sigaddset(&signals_, SIGINT);
    }
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    std::thread(&StopSignal::Watch, this).detach();
  }

  // The daemon's input has ended.
  void Raise() {
    raised_ = true;
    kill(getpid(), own_);
  }

  // From now on a signal leads to Wait's return.
  void Defer() { deferred_ = true; }

  // Lets Wait return, with no signal.
  void Release() {
    std::call_once(released_, [this] { received_.Notify(); });
  }

  void Wait() const { received_.WaitForNotification(); }

 private:
  void Watch() {
    int signal = 0;
    sigwait(&signals_, &signal);
    spdlog::info("stopping on {}", raised_            ? "the end of input"
                                   : signal == SIGINT ? "SIGINT"
                                                      : "SIGTERM");
    if (deferred_) {
      Release();
      sigwait(&signals_, &signal);
    }
    std::_Exit(kExitDone);
  }

  const int own_;
  sigset_t signals_{};
  std::atomic<bool> deferred_ = false;
  std::atomic<bool> raised_ = false;
  std::once_flag released_;
  absl::Notification received_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_STOP_SIGNAL_H_
