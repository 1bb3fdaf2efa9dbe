#include "server/pool/buffer_cache.h"

#include <utility>

#include "common/status_macros.h"

namespace gammad {

absl::StatusOr<std::vector<Reservation>> BufferCache::Reserve(
    const Tenant& tenant, size_t count) {
  std::vector<Reservation> charges(count);
  for (Reservation& charge : charges) {
    GAMMAD_ASSIGN_OR_RETURN(charge, admission_.Reserve(tenant, kBufferBytes));
  }
  return charges;
}

absl::StatusOr<Buffer> BufferCache::Take(Device& device) {
  Buffer buffer;
  uint64_t generation = 0;
  {
    const absl::MutexLock lock(&mutex_);
    Shelf& shelf = shelves_[&device];
    generation = shelf.generation;
    if (!shelf.idle.empty()) {
      buffer = std::move(shelf.idle.back());
      shelf.idle.pop_back();
      idle_bytes_ -= kBufferBytes;
    }
  }
  if (buffer == nullptr) {
    Trim();
    GAMMAD_ASSIGN_OR_RETURN(buffer,
                            device.Allocate(Memory::kHost, kBufferBytes));
  }
  return Buffer(
      buffer.get(), [this, owner = &device, generation, buffer](void*) {
        const absl::MutexLock lock(&mutex_);
        if (Shelf& shelf = shelves_[owner]; shelf.generation == generation) {
          shelf.idle.push_back(buffer);
          idle_bytes_ += kBufferBytes;
        }
      });
}

void BufferCache::Trim() {
  const uint64_t room = admission_.total().memory - admission_.used().memory;
  std::vector<Buffer> evicted;  // Freed after the lock is.
  const absl::MutexLock lock(&mutex_);
  for (auto& [device, shelf] : shelves_) {
    for (; idle_bytes_ > room && !shelf.idle.empty();
         idle_bytes_ -= kBufferBytes) {
      evicted.push_back(std::move(shelf.idle.back()));
      shelf.idle.pop_back();
    }
  }
}

void BufferCache::Forget(const Device& device) {
  std::vector<Buffer> evicted;
  const absl::MutexLock lock(&mutex_);
  Shelf& shelf = shelves_[&device];
  ++shelf.generation;
  evicted.swap(shelf.idle);
  idle_bytes_ -= evicted.size() * kBufferBytes;
}

uint64_t BufferCache::idle_bytes() const {
  const absl::MutexLock lock(&mutex_);
  return idle_bytes_;
}

}  // namespace gammad
