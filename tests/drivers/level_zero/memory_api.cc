// Allocations.
#include <unistd.h>

#include <bit>
#include <cstddef>
#include <memory>
#include <utility>

#include "tests/drivers/common/device_memory.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/context.h"
#include "tests/drivers/level_zero/dma_buf.h"
#include "tests/drivers/level_zero/topology.h"

namespace gammad::drivers::level_zero {
namespace {

ze_result_t CheckRequest(size_t size, size_t alignment) {
  if (size == 0 || size > kMaxAllocationSize) {
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  }
  if (std::popcount(alignment) > 1 ||
      std::cmp_greater(alignment, getpagesize())) {
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t AllocDevice(ze_context_handle_t context_handle,
                        const ze_device_mem_alloc_desc_t* desc, size_t size,
                        size_t alignment, ze_device_handle_t device_handle,
                        void** address) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  const auto context = Contexts::Instance().Get(context_handle);
  const auto device = Devices::Instance().Get(device_handle);
  PhysicalDevice& tile = device->physical();
  // Intel's driver gives this code for a device outside the context too.
  if (!context->Covers(*device) || NoticeLoss(tile)) {
    return ZE_RESULT_ERROR_DEVICE_LOST;
  }
  if (const ze_result_t error = CheckRequest(size, alignment)) return error;
  std::shared_ptr<const DeviceMemory> memory;
  if (const ze_result_t error = ObtainMemory(desc->pNext, size, tile, memory))
    return error;
  *address = MapInContext(std::move(memory), context);
  return ZE_RESULT_SUCCESS;
}

ze_result_t AllocHost(ze_context_handle_t context_handle,
                      const ze_host_mem_alloc_desc_t* desc, size_t size,
                      size_t alignment, void** address) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  const auto context = Contexts::Instance().Get(context_handle);
  if (const ze_result_t error = CheckRequest(size, alignment)) return error;
  *address = Allocate(MemoryKind::kHost, size, context, *context->first_tile);
  return ZE_RESULT_SUCCESS;
}

ze_result_t MemFree(ze_context_handle_t context, void* address) {
  CloseExport(address);
  return Free(address, Contexts::Instance().Get(context).get())
             ? ZE_RESULT_SUCCESS
             : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

// The handle of the tile itself rather than of its card.
ze_device_handle_t HandleOf(const PhysicalDevice& tile) {
  for (ze_device_handle_t root : RootDevices()) {
    const auto device = Devices::Instance().Get(root);
    for (size_t i = 0; i < device->tiles.size(); ++i) {
      if (device->tiles[i] != &tile) continue;
      return device->sub_devices.empty() ? root : device->sub_devices[i];
    }
  }
  return nullptr;
}

ze_result_t GetAllocProperties(ze_context_handle_t context_handle,
                               const void* address,
                               ze_memory_allocation_properties_t* properties,
                               ze_device_handle_t* device) {
  const auto context = Contexts::Instance().Get(context_handle);
  ClearResult(*properties, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  if (device != nullptr) *device = nullptr;
  const auto allocation = FindAllocation(address);
  if (allocation == nullptr || allocation->context() != context.get() ||
      !allocation->Contains(address, 1) ||
      (allocation->on_device() &&
       allocation->device().CurrentFaults().untyped)) {
    properties->type = ZE_MEMORY_TYPE_UNKNOWN;
    return ZE_RESULT_SUCCESS;
  }
  properties->type =
      allocation->on_device() ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST;
  properties->id = std::bit_cast<uint64_t>(allocation->caller_view().data());
  properties->pageSize = getpagesize();
  if (device != nullptr && allocation->on_device()) {
    *device = HandleOf(allocation->device());
  }
  if (properties->pNext == nullptr) return ZE_RESULT_SUCCESS;
  return Export(*allocation, *static_cast<ze_external_memory_export_fd_t*>(
                                 properties->pNext));
}

}  // namespace

void Populate(ze_mem_dditable_t& table) {
  table.pfnAllocDevice = AllocDevice;
  table.pfnAllocHost = AllocHost;
  table.pfnFree = MemFree;
  table.pfnGetAllocProperties = GetAllocProperties;
}

}  // namespace gammad::drivers::level_zero
