#include "tests/drivers/common/device_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pages.h"

namespace gammad::drivers {
namespace {

// Follows the pages in the file, to tell an importer what it has been given.
struct Label {
  std::array<char, 16> device;
  uint64_t size;
};

Label LabelOf(const PhysicalDevice& device, size_t size) {
  Label label = {{}, size};
  device.name().copy(label.device.data(), label.device.size());
  return label;
}

int Duplicate(int fd) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) Misuse("cannot duplicate a descriptor: ", ErrorText(errno));
  return copy;
}

}  // namespace

std::shared_ptr<DeviceMemory> DeviceMemory::Create(PhysicalDevice& device,
                                                   size_t size,
                                                   bool exportable) {
  std::shared_ptr<DeviceMemory> memory(new DeviceMemory(
      device, size, exportable ? Origin::kExportable : Origin::kPrivate,
      memfd_create("device", MFD_CLOEXEC)));
  const Label label = LabelOf(device, size);
  if (pwrite(memory->fd(), &label, sizeof(label),
             static_cast<off_t>(WholePages(size))) != sizeof(label)) {
    Misuse("cannot extend device memory: ", ErrorText(errno));
  }
  GuardedPages(size, PROT_READ | PROT_WRITE, memory->fd()).Poison(0);
  device.Count("alloc-device", size);
  return memory;
}

size_t DeviceMemory::ExportedSize(int fd, const PhysicalDevice& device) {
  struct stat status = {};
  Label label = {};
  if (fstat(fd, &status) != 0 ||
      pread(fd, &label, sizeof(label), status.st_size - off_t{sizeof(label)}) !=
          sizeof(label)) {
    return 0;
  }
  return label.device == LabelOf(device, 0).device ? label.size : 0;
}

std::shared_ptr<DeviceMemory> DeviceMemory::Import(int fd,
                                                   PhysicalDevice& device) {
  const size_t size = ExportedSize(fd, device);
  device.Count("import", size);
  return std::shared_ptr<DeviceMemory>(
      new DeviceMemory(device, size, Origin::kImported, Duplicate(fd)));
}

DeviceMemory::~DeviceMemory() {
  device_.Count(origin_ == Origin::kImported ? "unimport" : "free", size_);
}

int DeviceMemory::Export() const {
  device_.Count("export", size_);
  return Duplicate(fd());
}

bool DeviceMemory::IsBehind(int fd) const {
  struct stat ours = {};
  struct stat theirs = {};
  return fstat(file_.get(), &ours) == 0 && fstat(fd, &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace gammad::drivers
