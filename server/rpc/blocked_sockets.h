#ifndef GAMMAD_SERVER_RPC_BLOCKED_SOCKETS_H_
#define GAMMAD_SERVER_RPC_BLOCKED_SOCKETS_H_

#include <sys/types.h>

#include <map>
#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "common/stopwatch.h"

namespace gammad {

// Ends the unix connections whose clients have stopped reading, as a paused
// process has. Cancelling their calls is not enough: gRPC keeps the buffers of
// a write until the socket has taken it or has failed. For TCP, the system does
// the same job. Thread-safe.
class BlockedSockets {
 public:
  explicit BlockedSockets(absl::Duration timeout) : timeout_(timeout) {}

  // Also sizes its buffer. gRPC owns the connection, and may close it at any
  // time.
  void Watch(int connection);

  // Call it several times in a timeout. It has nothing to do unless some call
  // is waiting for its client.
  void Sweep(bool calls_are_waiting);

 private:
  // A socket that was found full.
  struct Suspicion {
    int queued_bytes;
    int usual_buffer_size;
    Stopwatch age;
  };

  struct Socket {
    ino_t inode;  // Tells it from a later owner of the descriptor's number.
    std::optional<Suspicion> suspicion;
  };

  void Examine(int connection, std::optional<Suspicion>& suspicion,
               bool calls_are_waiting) const;

  const absl::Duration timeout_;
  absl::Mutex mutex_;
  std::map<int, Socket> sockets_ ABSL_GUARDED_BY(mutex_);  // By descriptor.
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_BLOCKED_SOCKETS_H_
