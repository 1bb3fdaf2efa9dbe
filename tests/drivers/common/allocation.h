// One allocation of device or pinned host memory, seen from both sides.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_ALLOCATION_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_ALLOCATION_H_

#include <cstddef>
#include <memory>

#include "tests/drivers/common/device_memory.h"
#include "tests/drivers/common/pages.h"
#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers {

inline constexpr size_t kMaxAllocationSize = size_t{2} << 30;

enum class MemoryKind {
  kDevice,
  kHost,
  kPortableHost,  // Usable in every context.
};

// Device memory is mapped for the device only, and the caller's address leads
// nowhere. Host memory is two separate copies, so that a kernel's writes can be
// kept from the host until it has synchronised.
class Allocation {
 public:
  // Device memory, at the inaccessible `addresses`. Keeps `context` in use. If
  // that is null, every context may use the memory.
  Allocation(std::shared_ptr<const DeviceMemory> memory,
             std::shared_ptr<const GuardedPages> addresses,
             std::shared_ptr<const void> context);

  // Host memory, counted against `device`. Keeps `context` in use.
  Allocation(MemoryKind kind, size_t size, std::shared_ptr<const void> context,
             PhysicalDevice& device);

  ~Allocation();

  MemoryKind kind() const { return kind_; }
  bool on_device() const { return kind_ == MemoryKind::kDevice; }
  size_t size() const { return size_; }
  const void* context() const { return context_.get(); }
  PhysicalDevice& device() const { return device_; }
  // Null for host memory.
  const std::shared_ptr<const DeviceMemory>& memory() const { return memory_; }
  const GuardedPages& caller_view() const { return *caller_view_; }
  const GuardedPages& device_view() const { return device_view_; }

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
  const std::shared_ptr<const DeviceMemory> memory_;
  const std::shared_ptr<const GuardedPages> caller_view_;
  const GuardedPages device_view_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_ALLOCATION_H_
