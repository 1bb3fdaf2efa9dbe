#include "client/transport/import.h"
#include "engine/level_zero/dma_buf.h"
#include "engine/level_zero/ze_api.h"

namespace gammad {

absl::StatusOr<std::shared_ptr<std::byte>> ImportLevelZero(
    const DeviceTarget& target, int fd, size_t bytes) {
  GAMMAD_ASSIGN_OR_RETURN(const ze::Api* api, ze::Api::Get());
  auto dma_buf = ze::Tagged<ze_external_memory_import_fd_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  dma_buf.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  // From 26.14 on, Intel's driver closes what it has imported.
  GAMMAD_ASSIGN_OR_RETURN(Descriptor copy, ze::Duplicate(fd));
  const int lent = dma_buf.fd = copy.release();
  auto desc = ze::Tagged<ze_device_mem_alloc_desc_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  desc.pNext = &dma_buf;
  auto* const context = static_cast<ze_context_handle_t>(target.ze_context);
  void* data = nullptr;
  const absl::Status status =
      GAMMAD_ZE(*api, zeMemAllocDevice, context, &desc, bytes, 0,
                static_cast<ze_device_handle_t>(target.ze_device), &data);
  ze::CloseIfLeftOpen(lent, fd);
  GAMMAD_RETURN_IF_ERROR(status);
  return std::shared_ptr<std::byte>(
      static_cast<std::byte*>(data),
      [api, context](void* imported) { api->zeMemFree(context, imported); });
}

}  // namespace gammad
