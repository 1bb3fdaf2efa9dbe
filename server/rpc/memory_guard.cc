#include "server/rpc/memory_guard.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>
#include <vector>

#include "common/descriptor.h"
#include "common/stopwatch.h"
#include "server/footprint.h"
#include "server/rpc/socket_inode.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

constexpr absl::Duration kLookInterval = absl::Milliseconds(100);
// For gRPC to free what a closed connection held.
constexpr absl::Duration kFreeingTime = absl::Seconds(2);
// More than ordinary requests leave waiting.
constexpr int kBacklogBytes = 16 << 10;

// A sanitizer's own memory would count.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#elif defined(__has_feature)
constexpr bool kSanitized =
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool kSanitized = false;
#endif

int UnreadBytes(int connection) {
  int bytes = 0;
  ioctl(connection, SIOCINQ, &bytes);
  return bytes;
}

}  // namespace

MemoryGuard::MemoryGuard(uint64_t allowance)
    : allowance_(allowance),
      limit_(MeasureFootprint().resident + allowance),
      thread_(&MemoryGuard::Run, this) {}

MemoryGuard::~MemoryGuard() { stopping_.Notify(); }

void MemoryGuard::Watch(int connection) {
  const absl::MutexLock lock(&mutex_);
  sockets_[connection] = {SocketInode(connection), ++arrivals_};
}

void MemoryGuard::Run() {
  if (kSanitized) return;
  std::optional<Stopwatch> closed;
  uint64_t at_closing = 0;
  while (!stopping_.WaitForNotificationWithTimeout(kLookInterval)) {
    if (MeasureFootprint().resident <= limit_) continue;
    malloc_trim(0);
    const uint64_t resident = MeasureFootprint().resident;
    if (resident <= limit_) continue;
    const bool any = !closed || closed->Elapsed() > kFreeingTime ||
                     resident > at_closing + allowance_ / 4;
    if (CloseSome(any, resident)) {
      closed.emplace();
      at_closing = resident;
    } else if (any) {
      // No connection is left, so none of them held it.
      limit_ = resident + allowance_;
    }
  }
}

bool MemoryGuard::CloseSome(bool any, uint64_t resident) {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(sockets_, [](const auto& entry) {
    return SocketInode(entry.first) != entry.second.inode;
  });
  std::vector<int> chosen;
  for (const auto& [connection, socket] : sockets_) {
    if (UnreadBytes(connection) > kBacklogBytes) chosen.push_back(connection);
  }
  if (chosen.empty() && any) {
    std::map<uint64_t, int> by_arrival;
    for (const auto& [connection, socket] : sockets_)
      by_arrival[socket.arrival] = connection;
    for (auto next = by_arrival.rbegin(); 4 * chosen.size() < by_arrival.size();
         ++next)
      chosen.push_back(next->second);
  }
  if (chosen.empty()) return false;
  // Whoever sees a connection close finds the reason in the log already.
  spdlog::warn("closing {} connections, because the daemon holds {} MiB",
               chosen.size(), resident >> 20);
  for (const int connection : chosen) {
    // A copy stays the same socket, whatever gRPC does meanwhile.
    const Descriptor copy(fcntl(connection, F_DUPFD_CLOEXEC, 0));
    if (SocketInode(copy.get()) == sockets_[connection].inode)
      shutdown(copy.get(), SHUT_RDWR);
    sockets_.erase(connection);
  }
  return true;
}

}  // namespace gammad
