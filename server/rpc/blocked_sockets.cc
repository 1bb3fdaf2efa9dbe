#include "server/rpc/blocked_sockets.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "common/descriptor.h"
#include "server/rpc/socket_inode.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

bool IsFull(int connection) {
  pollfd wanted = {connection, POLLOUT, 0};
  return poll(&wanted, 1, 0) == 0;
}

int QueuedBytes(int connection) {
  int bytes = 0;
  ioctl(connection, SIOCOUTQ, &bytes);
  return bytes;
}

int BufferSize(int connection) {
  int bytes = 0;
  socklen_t size = sizeof(bytes);
  getsockopt(connection, SOL_SOCKET, SO_SNDBUF, &bytes, &size);
  return bytes;
}

void SetBufferSize(int connection, int bytes) {
  const int half = bytes / 2;  // Linux doubles it.
  setsockopt(connection, SOL_SOCKET, SO_SNDBUF, &half, sizeof(half));
}

}  // namespace

void BlockedSockets::Watch(int connection) {
  // With Linux's usual 208 KiB, the client drains it before it is filled again.
  SetBufferSize(connection, 512 << 10);
  const absl::MutexLock lock(&mutex_);
  sockets_[connection] = {SocketInode(connection), std::nullopt};
}

void BlockedSockets::Sweep(bool calls_are_waiting) {
  const absl::MutexLock lock(&mutex_);
  for (auto next = sockets_.begin(); next != sockets_.end();) {
    const auto entry = next++;
    Socket& socket = entry->second;
    if (!calls_are_waiting && !socket.suspicion) continue;
    // A copy stays the same socket, whatever gRPC does meanwhile.
    const Descriptor copy(fcntl(entry->first, F_DUPFD_CLOEXEC, 0));
    if (!copy.valid() && errno != EBADF) continue;
    if (copy.valid() && SocketInode(copy.get()) == socket.inode) {
      Examine(copy.get(), socket.suspicion, calls_are_waiting);
    } else {
      sockets_.erase(entry);
    }
  }
}

// A slow reader's socket is full whenever one looks, just as a stopped one's
// is, and Linux does not count the bytes that pass. So a full socket gets a
// smaller buffer. If the client reads at all, the queue cannot grow back to the
// length that it had.
void BlockedSockets::Examine(int connection,
                             std::optional<Suspicion>& suspicion,
                             bool calls_are_waiting) const {
  const int queued = QueuedBytes(connection);
  if (!suspicion) {
    if (!IsFull(connection)) return;
    suspicion = {queued, BufferSize(connection), {}};
    SetBufferSize(connection, queued / 2);
  } else if (queued != suspicion->queued_bytes || !calls_are_waiting) {
    SetBufferSize(connection, suspicion->usual_buffer_size);
    suspicion.reset();
  } else if (suspicion->age.Elapsed() > timeout_) {
    spdlog::info("closing a connection whose client has stopped reading");
    shutdown(connection, SHUT_RDWR);
    suspicion.reset();
  }
}

}  // namespace gammad
