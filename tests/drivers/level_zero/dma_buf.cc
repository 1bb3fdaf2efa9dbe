#include "tests/drivers/level_zero/dma_buf.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/file_descriptor.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/level_zero/api.h"

namespace gammad::drivers::level_zero {
namespace {

class DmaBuf {
 public:
  explicit DmaBuf(std::shared_ptr<const DeviceMemory> memory)
      : memory_(std::move(memory)), fd_(memory_->Export()) {}
  DmaBuf(const DmaBuf&) = delete;
  DmaBuf& operator=(const DmaBuf&) = delete;
  ~DmaBuf() {
    CheckOpen();
    if (!memory_->device().CurrentFaults().leaks_export) close(fd_);
  }

  int fd() const {
    CheckOpen();
    return fd_;
  }

 private:
  // A real driver would go on to close whatever has that number by now.
  void CheckOpen() const {
    if (!memory_->IsBehind(fd_))
      Misuse("the caller closed the driver's dma-buf");
  }

  const std::shared_ptr<const DeviceMemory> memory_;
  const int fd_;
};

struct Exports {
  absl::Mutex mutex;
  std::map<const void*, DmaBuf> by_address ABSL_GUARDED_BY(mutex);
};

Exports& TheExports() {
  static auto* const exports = new Exports;
  return *exports;
}

template <typename Struct>
ze_result_t CheckDmaBuf(const Struct& request, ze_structure_type_t type) {
  CheckType(request, type);
  if (request.pNext != nullptr) Misuse("only one extension is supported");
  return request.flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF
             ? ZE_RESULT_SUCCESS
             : ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
}

// Closes `fd`, and gives its number to another file, as any thread might. That
// file must still be there when the memory goes.
std::shared_ptr<const DeviceMemory> CloseAndReuse(
    int fd, const std::shared_ptr<const DeviceMemory>& memory) {
  dup2(FileDescriptor(open("/dev/null", O_RDONLY | O_CLOEXEC), "a stand-in")
           .get(),
       fd);
  return {
      memory.get(), [fd, memory](const void*) {
        if (struct stat file{}; fstat(fd, &file) != 0 || !S_ISCHR(file.st_mode))
          Misuse("the caller closed a descriptor that the driver had closed");
        close(fd);
      }};
}

ze_result_t Import(const ze_external_memory_import_fd_t& request, size_t size,
                   PhysicalDevice& tile,
                   std::shared_ptr<const DeviceMemory>& memory) {
  if (const ze_result_t error =
          CheckDmaBuf(request, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD))
    return error;
  if (DeviceMemory::ExportedSize(request.fd, tile) != size)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  memory = DeviceMemory::Import(request.fd, tile);
  if (tile.CurrentFaults().closes_import)
    memory = CloseAndReuse(request.fd, memory);
  return ZE_RESULT_SUCCESS;
}

}  // namespace

ze_result_t ObtainMemory(const void* extension, size_t size,
                         PhysicalDevice& tile,
                         std::shared_ptr<const DeviceMemory>& memory) {
  if (extension != nullptr) {
    if (*static_cast<const ze_structure_type_t*>(extension) ==
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD) {
      return Import(
          *static_cast<const ze_external_memory_import_fd_t*>(extension), size,
          tile, memory);
    }
    if (const ze_result_t error = CheckDmaBuf(
            *static_cast<const ze_external_memory_export_desc_t*>(extension),
            ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC))
      return error;
  }
  if (tile.CurrentFaults().no_memory)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  memory =
      DeviceMemory::Create(tile, size, /*exportable=*/extension != nullptr);
  return ZE_RESULT_SUCCESS;
}

ze_result_t Export(const Allocation& allocation,
                   ze_external_memory_export_fd_t& request) {
  if (const ze_result_t error =
          CheckDmaBuf(request, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD))
    return error;
  if (!allocation.on_device() || !allocation.memory()->exportable())
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  Exports& exports = TheExports();
  absl::MutexLock lock(&exports.mutex);
  request.fd =
      exports.by_address
          .try_emplace(allocation.caller_view().data(), allocation.memory())
          .first->second.fd();
  return ZE_RESULT_SUCCESS;
}

void CloseExport(const void* address) {
  Exports& exports = TheExports();
  absl::MutexLock lock(&exports.mutex);
  exports.by_address.erase(address);
}

}  // namespace gammad::drivers::level_zero
