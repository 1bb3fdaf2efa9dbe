#ifndef GAMMAD_SERVER_POOL_BUFFER_CACHE_H_
#define GAMMAD_SERVER_POOL_BUFFER_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "engine/device.h"
#include "server/pool/admission.h"

namespace gammad {

// The pinned buffers that batches wait in. Pinning is slow, so a buffer comes
// back here, and stays for as long as the memory budget has room for it beside
// what calls have reserved. Thread-safe, and must outlive its buffers.
class BufferCache {
 public:
  // Well under the 4 MiB that a stock gRPC client accepts.
  static constexpr size_t kBufferBytes = 1 << 20;

  explicit BufferCache(Admission& admission) : admission_(admission) {}

  // A share of the budget for each of `count` buffers.
  absl::StatusOr<std::vector<Reservation>> Reserve(const Tenant& tenant,
                                                   size_t count);

  // The caller has reserved it.
  absl::StatusOr<Buffer> Take(Device& device);

  // Frees the idle buffers that reservations have left no room for.
  void Trim();

  // Frees a device's buffers, now or when they come back: their context is
  // gone.
  void Forget(const Device& device);

  uint64_t idle_bytes() const;

 private:
  struct Shelf {
    uint64_t generation = 0;
    std::vector<Buffer> idle;
  };

  Admission& admission_;
  mutable absl::Mutex mutex_;
  std::map<const Device*, Shelf> shelves_ ABSL_GUARDED_BY(mutex_);
  uint64_t idle_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_BUFFER_CACHE_H_
