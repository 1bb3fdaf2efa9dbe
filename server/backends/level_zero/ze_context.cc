#include "server/backends/level_zero/ze_context.h"

#include <fcntl.h>

#include <string>

#include "server/backends/level_zero/ze_module.h"
#include "server/backends/level_zero/ze_stream.h"

namespace gammad::ze {
namespace {

constexpr size_t kAlignment = 4096;

}  // namespace

absl::StatusOr<std::shared_ptr<GpuContext>> Context::Create(const Tile& tile) {
  const auto desc = Tagged<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  ze_context_handle_t context = nullptr;
  ze_device_handle_t device = tile.device;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(*tile.api, zeContextCreateEx, tile.driver,
                                   &desc, 1, &device, &context));
  return std::make_shared<Context>(tile, context);
}

absl::StatusOr<ze_module_handle_t> Context::GetModule(Module module,
                                                      Conversions conversions) {
  const std::string name = ImageName(module, conversions);
  const absl::MutexLock lock(&mutex_);
  Owned<ze_module_handle_t>& loaded = modules_[name];
  if (loaded == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(loaded, LoadModule(tile_, handle(), name));
  }
  return loaded.get();
}

absl::StatusOr<std::unique_ptr<Stream>> Context::NewStream(
    Conversions conversions) {
  return OpenStream(shared_from_this(), conversions);
}

Buffer Context::Own(void* allocation) {
  return {static_cast<std::byte*>(allocation),
          [context = shared_from_this()](void* data) {
            context->api().zeMemFree(context->handle(), data);
          }};
}

absl::StatusOr<Buffer> Context::AllocateOnDevice(size_t bytes,
                                                 const void* extension) {
  auto desc = Tagged<ze_device_mem_alloc_desc_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  desc.pNext = extension;
  void* data = nullptr;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeMemAllocDevice, handle(), &desc,
                                   bytes, kAlignment, tile_.device, &data));
  return Own(data);
}

absl::StatusOr<Buffer> Context::Allocate(Memory memory, size_t bytes) {
  if (memory == Memory::kDevice) return AllocateOnDevice(bytes, nullptr);
  const auto desc =
      Tagged<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  void* data = nullptr;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeMemAllocHost, handle(), &desc,
                                   bytes, kAlignment, &data));
  return Own(data);
}

// A dma-buf, because IPC handles have a private layout that varies by driver.
absl::StatusOr<SharedBuffer> Context::AllocateShared(size_t bytes) {
  auto exportable = Tagged<ze_external_memory_export_desc_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
  exportable.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  GAMMAD_ASSIGN_OR_RETURN(Buffer data, AllocateOnDevice(bytes, &exportable));
  auto exported = Tagged<ze_external_memory_export_fd_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
  exported.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  auto properties = Tagged<ze_memory_allocation_properties_t>(
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  properties.pNext = &exported;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeMemGetAllocProperties, handle(),
                                   data.get(), &properties, nullptr));
  // The driver closes its own descriptor when the memory is freed.
  Descriptor descriptor(fcntl(exported.fd, F_DUPFD_CLOEXEC, 0));
  if (!descriptor.valid())
    return absl::ErrnoToStatus(errno, "duplicating a dma-buf");
  return SharedBuffer{std::move(data), bytes, std::move(descriptor)};
}

// An extension of Intel's. Without it, the driver pins the memory for each
// copy.
Buffer Context::Pin(Buffer memory, size_t bytes) {
  const auto find = [this](const char* name, auto*& function) {
    return api().zeDriverGetExtensionFunctionAddress(
               tile_.driver, name, reinterpret_cast<void**>(&function)) ==
           ZE_RESULT_SUCCESS;
  };
  ze_result_t (*pin)(ze_driver_handle_t, void*, size_t) = nullptr;
  ze_result_t (*unpin)(ze_driver_handle_t, void*) = nullptr;
  if (!find("zexDriverImportExternalPointer", pin) ||
      !find("zexDriverReleaseImportedPointer", unpin) ||
      pin(tile_.driver, memory.get(), bytes) != ZE_RESULT_SUCCESS) {
    return memory;
  }
  return {memory.get(), [driver = tile_.driver, unpin, memory](void* pinned) {
            unpin(driver, pinned);
          }};
}

}  // namespace gammad::ze
