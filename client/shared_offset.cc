#include "gammad/shared_offset.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace gammad {
namespace {

int64_t Membarrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0);
}

// Where it has none, no thread may be an owner.
const bool kHasMembarrier = [] {
  const int64_t commands = Membarrier(MEMBARRIER_CMD_QUERY);
  return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}();

}  // namespace

uint32_t SharedOffset::process_ = [] {
  pthread_atfork(nullptr, nullptr, [] { ++process_; });
  return 1;
}();

bool SharedOffset::MoveAtomically(uint64_t from, uint64_t to) {
  const uintptr_t self = ThisThread();
  uintptr_t owner = owner_;
  const uintptr_t first = kHasMembarrier ? self : kEverybody;
  if (owner == kNobody && owner_.compare_exchange_strong(owner, first))
    owner = first;
  if (owner != self && owner != kEverybody) {
    owner_ = kLeaving;
    // After it, the owner has either been seen to be busy, or will see that.
    if (Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0 ||
        Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0)
      std::abort();
    while (busy_ == process_) std::this_thread::yield();
    owner_ = kEverybody;
  }
  return value_.compare_exchange_strong(from, to);
}

}  // namespace gammad
