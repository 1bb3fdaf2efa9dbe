#include "cli/files/remover.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace gammad::cli {

bool Remover::Watch(const std::string& path) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const Descriptor watched(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  // The child keeps them blocked, since a scheduler signals every process.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  child_ = fork();
  if (child_ == 0) {
    // Out of reach of a SIGKILL to its parent's group or name.
    setsid();
    prctl(PR_SET_NAME, "file-remover");
    close(lifeline_.get());
    char byte = 0;
    if (TEMP_FAILURE_RETRY(read(watched.get(), &byte, 1)) == 0)
      unlink(path.c_str());
    _exit(0);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child_ > 0;
}

Remover::~Remover() {
  lifeline_ = Descriptor();
  if (child_ > 0) TEMP_FAILURE_RETRY(waitpid(child_, nullptr, 0));
}

}  // namespace gammad::cli
