// The simulation of clocks.h on the first tile of the first Intel GPU. From
// SYCL, sycl::get_native gives the same context and device handles.

#include <level_zero/ze_api.h>

#include <cstdlib>
#include <vector>

#include "examples/gpu/clocks.h"

namespace gammad {
std::span<const uint8_t> AdvanceSpirv();  // advance.cl, which the build embeds.
}

namespace {

void Check(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return;
  std::cerr << "Level Zero error 0x" << std::hex << result << "\n";
  std::_Exit(1);
}

// Each command has finished when its call returns.
ze_command_list_handle_t NewComputeList(ze_context_handle_t context,
                                        ze_device_handle_t tile) {
  uint32_t count = 0;
  Check(zeDeviceGetCommandQueueGroupProperties(tile, &count, nullptr));
  std::vector<ze_command_queue_group_properties_t> groups(
      count, {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  Check(zeDeviceGetCommandQueueGroupProperties(tile, &count, groups.data()));
  ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                  .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  while (desc.ordinal < count &&
         (groups[desc.ordinal].flags &
          ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == 0)
    ++desc.ordinal;
  ze_command_list_handle_t list = nullptr;
  Check(zeCommandListCreateImmediate(context, tile, &desc, &list));
  return list;
}

ze_kernel_handle_t NewKernel(ze_context_handle_t context,
                             ze_device_handle_t tile) {
  const ze_module_desc_t module_desc = {
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
      .format = ZE_MODULE_FORMAT_IL_SPIRV,
      .inputSize = gammad::AdvanceSpirv().size(),
      .pInputModule = gammad::AdvanceSpirv().data()};
  const ze_kernel_desc_t kernel_desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                        .pKernelName = "advance_clocks"};
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  Check(zeModuleCreate(context, tile, &module_desc, &module, nullptr));
  Check(zeKernelCreate(module, &kernel_desc, &kernel));
  Check(zeKernelSetGroupSize(kernel, clocks::kGroupSize, 1, 1));
  return kernel;
}

}  // namespace

int main() {
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t tile = nullptr;
  uint32_t count = 1;
  Check(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  Check(zeDriverGet(&count, &driver));
  Check(zeDeviceGet(driver, &count, &tile));
  // Under ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE that was a card, and this is its
  // tile.
  Check(zeDeviceGetSubDevices(tile, &count, &tile));
  ze_device_properties_t properties = {.stype =
                                           ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  Check(zeDeviceGetProperties(tile, &properties));

  const ze_context_desc_t context_desc = {.stype =
                                              ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t context = nullptr;
  Check(zeContextCreateEx(driver, &context_desc, 1, &tile, &context));
  ze_command_list_handle_t list = NewComputeList(context, tile);
  ze_kernel_handle_t kernel = NewKernel(context, tile);

  std::vector<double> result(clocks::kParticles);
  const size_t bytes = result.size() * sizeof(double);
  const ze_device_mem_alloc_desc_t memory_desc = {
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* on_device = nullptr;
  Check(zeMemAllocDevice(context, &memory_desc, bytes, sizeof(double), tile,
                         &on_device));
  Check(zeCommandListAppendMemoryCopy(list, on_device, result.data(), bytes,
                                      nullptr, 0, nullptr));
  Check(zeKernelSetArgumentValue(kernel, 1, sizeof(on_device), &on_device));

  const absl::Status status = clocks::Simulate(
      gammad::DeviceTarget::LevelZero(&properties.uuid, context, tile),
      [&](const void* increments) {
        const ze_group_count_t groups = {
            clocks::kParticles / clocks::kGroupSize, 1, 1};
        Check(zeKernelSetArgumentValue(kernel, 0, sizeof(increments),
                                       &increments));
        Check(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0,
                                              nullptr));
      });

  Check(zeCommandListAppendMemoryCopy(list, result.data(), on_device, bytes,
                                      nullptr, 0, nullptr));
  return clocks::Report(status, result);
}
