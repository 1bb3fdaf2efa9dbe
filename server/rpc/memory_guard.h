#ifndef GAMMAD_SERVER_RPC_MEMORY_GUARD_H_
#define GAMMAD_SERVER_RPC_MEMORY_GUARD_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

namespace gammad {

// Closes connections while the process holds more memory than it may. gRPC's
// quota misses most of what an open stream costs, and all of a header that is
// still arriving, and only closing their connection frees those. Thread-safe.
class MemoryGuard {
 public:
  // The process may grow by this many bytes from now on.
  explicit MemoryGuard(uint64_t allowance);
  ~MemoryGuard();

  // gRPC owns the connection, and may close it at any time.
  void Watch(int connection);

 private:
  struct Socket {
    ino_t inode;
    uint64_t arrival;
  };

  void Run();
  // Those that are sending the most or else, if `any`, the newest. False if it
  // closed none.
  bool CloseSome(bool any, uint64_t resident);

  const uint64_t allowance_;
  uint64_t limit_;  // Belongs to the thread.
  absl::Mutex mutex_;
  std::map<int, Socket> sockets_ ABSL_GUARDED_BY(mutex_);  // By descriptor.
  uint64_t arrivals_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Notification stopping_;
  std::jthread thread_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_MEMORY_GUARD_H_
