#include "server/pool/buffer_cache.h"

#include <utility>

#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<Buffer> BufferCache::Take(Device& device) {
  Buffer buffer;
  {
    const absl::MutexLock lock(&mutex_);
    if (std::vector<Buffer>& free = free_[&device]; !free.empty()) {
      buffer = std::move(free.back());
      free.pop_back();
    }
  }
  if (buffer == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(buffer,
                            device.Allocate(Memory::kHost, kBufferBytes));
  }
  return Buffer(buffer.get(),
                [cache = shared_from_this(), owner = &device, buffer](void*) {
                  const absl::MutexLock lock(&cache->mutex_);
                  cache->free_[owner].push_back(buffer);
                });
}

}  // namespace gammad
