// One allocation of device or pinned host memory, seen from both sides.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_ALLOCATION_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_ALLOCATION_H_

#include <cstddef>
#include <memory>
#include <optional>

#include "tests/drivers/common/file_descriptor.h"
#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers {

// Every byte of memory that nothing has written yet.
inline constexpr std::byte kPoison{0xA5};

inline constexpr size_t kMaxAllocationSize = size_t{2} << 30;

enum class MemoryKind {
  kDevice,
  kHost,
  kPortableHost,  // Usable in every context.
};

// Whole pages between two inaccessible guards.
class GuardedPages {
 public:
  // Maps `fd`, or anonymous memory if it is -1, with mmap's `protection`.
  GuardedPages(size_t size, int protection, int fd);
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  // Whether `address` is in the pages or in their guards.
  bool Surrounds(const void* address) const;

 private:
  const size_t size_;
  std::byte* data_;
};

// Device memory is one file mapped twice, without access at the caller's
// address. Host memory is two separate copies, so that a kernel's writes can be
// kept from the host until it has synchronised.
class Allocation {
 public:
  // Keeps `context` in use. `size` is from 1 to kMaxAllocationSize.
  Allocation(MemoryKind kind, size_t size, std::shared_ptr<const void> context,
             PhysicalDevice& device);

  MemoryKind kind() const { return kind_; }
  bool on_device() const { return kind_ == MemoryKind::kDevice; }
  size_t size() const { return size_; }
  const void* context() const { return context_.get(); }
  PhysicalDevice& device() const { return device_; }
  const GuardedPages& caller_view() const { return *caller_view_; }
  const GuardedPages& device_view() const { return *device_view_; }

  // Whether the `size` bytes from the caller's `address` are all inside.
  bool Contains(const void* address, size_t size) const;

  // Where the device finds the caller's `address`.
  std::byte* Translate(const void* address) const;

  // Aborts if the rest of the last page, which no guard protects, has changed.
  void CheckSlack() const;

 private:
  const MemoryKind kind_;
  const size_t size_;
  const std::shared_ptr<const void> context_;
  PhysicalDevice& device_;
  std::optional<FileDescriptor> file_;
  std::unique_ptr<GuardedPages> caller_view_;
  std::unique_ptr<GuardedPages> device_view_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_ALLOCATION_H_
