#ifndef GAMMAD_SERVER_POOL_BUFFER_CACHE_H_
#define GAMMAD_SERVER_POOL_BUFFER_CACHE_H_

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/backends/device.h"

namespace gammad {

// The pinned buffers that batches wait in. Pinning is slow, so a buffer goes
// back here and not to its driver. Thread-safe.
class BufferCache : public std::enable_shared_from_this<BufferCache> {
 public:
  // Well under the 4 MiB that a stock gRPC client accepts.
  static constexpr size_t kBufferBytes = 1 << 20;

  absl::StatusOr<Buffer> Take(Device& device);

 private:
  absl::Mutex mutex_;
  std::map<const Device*, std::vector<Buffer>> free_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_BUFFER_CACHE_H_
