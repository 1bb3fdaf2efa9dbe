// What a device has written to host memory that the host cannot see yet.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_HOST_WRITES_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_HOST_WRITES_H_

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace gammad::drivers {

// Thread-compatible.
class HostWrites {
 public:
  // Keeps `owner`, which is null for pageable memory, in use.
  void Add(std::byte* to, std::span<const std::byte> bytes,
           std::shared_ptr<const void> owner) {
    writes_.push_back({to, {bytes.begin(), bytes.end()}, std::move(owner)});
  }

  // Host memory as the device sees it, its own writes included.
  std::vector<std::byte> Read(const std::byte* from, size_t size) const {
    std::vector<std::byte> bytes(from, from + size);
    for (const Write& write : writes_) {
      const std::byte* const to = write.to;
      const std::byte* const begin = std::max(from, to);
      const std::byte* const end =
          std::min(from + size, to + write.bytes.size());
      if (begin < end) {
        std::copy_n(write.bytes.data() + (begin - to), end - begin,
                    bytes.data() + (begin - from));
      }
    }
    return bytes;
  }

  void Publish() {
    for (const Write& write : writes_) {
      std::copy(write.bytes.begin(), write.bytes.end(), write.to);
    }
    Discard();
  }

  void Discard() { writes_.clear(); }

 private:
  struct Write {
    std::byte* to;
    std::vector<std::byte> bytes;
    std::shared_ptr<const void> owner;
  };

  std::vector<Write> writes_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_HOST_WRITES_H_
