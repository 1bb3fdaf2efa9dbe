#ifndef GAMMAD_COMMON_MAPPING_H_
#define GAMMAD_COMMON_MAPPING_H_

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"

namespace gammad {

// The first `bytes` of a file, shared with whoever else maps it, or new private
// memory if `fd` is negative. Unmapped when the last copy goes.
inline absl::StatusOr<std::shared_ptr<std::byte>> Map(int fd, size_t bytes,
                                                      int protection) {
  void* data = mmap(nullptr, bytes, protection,
                    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
  if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  return std::shared_ptr<std::byte>(
      static_cast<std::byte*>(data),
      [bytes](void* mapped) { munmap(mapped, bytes); });
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_MAPPING_H_
