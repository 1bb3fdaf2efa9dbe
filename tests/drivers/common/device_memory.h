// A device's physical memory, which processes share by file descriptor.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_DEVICE_MEMORY_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_DEVICE_MEMORY_H_

#include <cstddef>
#include <memory>

#include "tests/drivers/common/file_descriptor.h"
#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers {

// One process's hold on the memory. The bytes last until every hold and every
// exported descriptor is gone. Thread-safe.
class DeviceMemory {
 public:
  // The memory is poisoned.
  static std::shared_ptr<DeviceMemory> Create(PhysicalDevice& device,
                                              size_t size, bool exportable);

  // The size of the memory behind `fd`, or 0 unless `device` exported it.
  static size_t ExportedSize(int fd, const PhysicalDevice& device);

  // `fd` has an ExportedSize, and stays the caller's to close.
  static std::shared_ptr<DeviceMemory> Import(int fd, PhysicalDevice& device);

  ~DeviceMemory();

  PhysicalDevice& device() const { return device_; }
  size_t size() const { return size_; }
  bool exportable() const { return origin_ == Origin::kExportable; }

  // A file that starts with the memory's pages.
  int fd() const { return file_.get(); }

  // Returns a new descriptor of exportable memory.
  int Export() const;

  // Whether `fd` is open, and stands for this memory.
  bool IsBehind(int fd) const;

 private:
  enum class Origin { kPrivate, kExportable, kImported };

  // Takes ownership of `fd`.
  DeviceMemory(PhysicalDevice& device, size_t size, Origin origin, int fd)
      : device_(device),
        size_(size),
        origin_(origin),
        file_(fd, "device memory") {}

  PhysicalDevice& device_;
  const size_t size_;
  const Origin origin_;
  const FileDescriptor file_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_DEVICE_MEMORY_H_
