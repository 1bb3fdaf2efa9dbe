// Contexts.
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tests/drivers/common/memory.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/context.h"
#include "tests/drivers/level_zero/topology.h"

namespace gammad::drivers::level_zero {
namespace {

ze_result_t ContextCreateEx(ze_driver_handle_t driver,
                            const ze_context_desc_t* desc, uint32_t count,
                            ze_device_handle_t* devices,
                            ze_context_handle_t* handle) {
  CheckDriver(driver);
  CheckType(*desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  std::span<const ze_device_handle_t> covered(devices, count);
  if (covered.empty()) covered = RootDevices();
  auto context = std::make_shared<Context>();
  context->first_tile = &Devices::Instance().Get(covered.front())->physical();
  for (ze_device_handle_t device : covered) {
    const auto tiles = Devices::Instance().Get(device)->tiles;
    for (const PhysicalDevice* tile : tiles) {
      context->engines[tile->index()] = std::make_shared<Engine>();
      tile->Count("context", 0);
    }
  }
  *handle = Contexts::Instance().Add(std::move(context));
  return ZE_RESULT_SUCCESS;
}

ze_result_t ContextCreate(ze_driver_handle_t driver,
                          const ze_context_desc_t* desc,
                          ze_context_handle_t* handle) {
  return ContextCreateEx(driver, desc, 0, nullptr, handle);
}

ze_result_t ContextDestroy(ze_context_handle_t handle) {
  Contexts::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

ze_result_t MakeResident(ze_context_handle_t context, ze_device_handle_t device,
                         void* address, size_t size) {
  const PhysicalDevice& tile =
      Contexts::Instance().Get(context)->DeviceOf(device)->physical();
  const auto allocation = FindAllocation(address);
  if (allocation == nullptr || !allocation->Contains(address, size))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  return tile.CurrentFaults().full ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                                   : ZE_RESULT_SUCCESS;
}

}  // namespace

void Populate(ze_context_dditable_t& table) {
  table.pfnCreate = ContextCreate;
  table.pfnCreateEx = ContextCreateEx;
  table.pfnDestroy = ContextDestroy;
  table.pfnMakeMemoryResident = MakeResident;
}

}  // namespace gammad::drivers::level_zero
