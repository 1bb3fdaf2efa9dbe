// Initialisation, and what the driver and its devices say about themselves.
#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/drivers/common/allocation.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/context.h"
#include "tests/drivers/level_zero/extensions.h"
#include "tests/drivers/level_zero/spirv.h"
#include "tests/drivers/level_zero/topology.h"

namespace gammad::drivers::level_zero {
namespace {

ze_result_t ListDevices(const std::vector<ze_device_handle_t>& devices,
                        uint32_t* count, ze_device_handle_t* out) {
  return Enumerate(
      devices.size(), count, out,
      [&](uint32_t i, ze_device_handle_t& handle) { handle = devices[i]; });
}

ze_result_t Init(ze_init_flags_t flags) {
  const bool wants_gpus = flags == 0 || (flags & ZE_INIT_FLAG_GPU_ONLY) != 0;
  return wants_gpus && !RootDevices().empty() ? ZE_RESULT_SUCCESS
                                              : ZE_RESULT_ERROR_UNINITIALIZED;
}

ze_result_t DriverGet(uint32_t* count, ze_driver_handle_t* drivers) {
  return Enumerate(1, count, drivers, [](uint32_t, ze_driver_handle_t& handle) {
    handle = TheDriver();
  });
}

ze_result_t DriverGetProperties(ze_driver_handle_t driver,
                                ze_driver_properties_t* properties) {
  CheckDriver(driver);
  ClearResult(*properties, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
  properties->driverVersion = ZE_MAKE_VERSION(1, 0);
  return ZE_RESULT_SUCCESS;
}

ze_result_t DeviceGet(ze_driver_handle_t driver, uint32_t* count,
                      ze_device_handle_t* devices) {
  CheckDriver(driver);
  return ListDevices(RootDevices(), count, devices);
}

ze_result_t GetSubDevices(ze_device_handle_t handle, uint32_t* count,
                          ze_device_handle_t* devices) {
  return ListDevices(Devices::Instance().Get(handle)->sub_devices, count,
                     devices);
}

ze_result_t GetProperties(ze_device_handle_t handle,
                          ze_device_properties_t* properties) {
  const auto device = Devices::Instance().Get(handle);
  ClearResult(*properties,
              properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                  ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                  : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  const int tile = device->physical().index() % kTilesPerCard;
  properties->type = ZE_DEVICE_TYPE_GPU;
  properties->vendorId = 0x8086;
  properties->deviceId = device->id();
  if (device->is_sub_device) {
    properties->flags = ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
    properties->subdeviceId = tile;
  }
  properties->coreClockRate = 1600;
  properties->maxMemAllocSize = kMaxAllocationSize;
  properties->numSlices = static_cast<uint32_t>(device->tiles.size());
  properties->numSubslicesPerSlice = 1;
  properties->numEUsPerSubslice = 8;
  properties->numThreadsPerEU = 8;
  properties->physicalEUSimdWidth = kSubGroupSize;
  // As in Intel's, a card's UUID and its tiles' differ in the last byte only.
  properties->uuid = {{0x86, 0x80, 0xd6, 0x0b}};
  properties->uuid.id[8] = static_cast<uint8_t>(device->card());
  properties->uuid.id[15] =
      static_cast<uint8_t>(device->sub_devices.empty() ? tile + 1 : 0);
  absl::SNPrintF(properties->name, sizeof(properties->name), "Test GPU");
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetComputeProperties(ze_device_handle_t handle,
                                 ze_device_compute_properties_t* properties) {
  Devices::Instance().Get(handle);
  ClearResult(*properties, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  properties->maxTotalGroupSize = kMaxGroupSize;
  properties->maxGroupSizeX = kMaxGroupSize;
  properties->maxGroupSizeY = kMaxGroupSize;
  properties->maxGroupSizeZ = kMaxGroupSize;
  properties->maxGroupCountX = UINT32_MAX;
  properties->maxGroupCountY = UINT32_MAX;
  properties->maxGroupCountZ = UINT32_MAX;
  properties->maxSharedLocalMemory = 128 << 10;
  properties->numSubGroupSizes = 2;
  properties->subGroupSizes[0] = kSubGroupSize;
  properties->subGroupSizes[1] = 2 * kSubGroupSize;
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetModuleProperties(ze_device_handle_t handle,
                                ze_device_module_properties_t* properties) {
  constexpr ze_device_fp_flags_t kIeee =
      ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
      ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO |
      ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
  const auto device = Devices::Instance().Get(handle);
  ClearResult(*properties, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  properties->spirvVersionSupported = ZE_MAKE_VERSION(1, kMaxSpirvMinorVersion);
  properties->flags =
      ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  properties->fp16flags = kIeee;
  properties->fp32flags = kIeee | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
  if (!device->physical().CurrentFaults().no_f64) {
    properties->flags |= ZE_DEVICE_MODULE_FLAG_FP64;
    properties->fp64flags = kIeee;
  }
  properties->maxArgumentsSize = 2048;
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetQueueGroups(ze_device_handle_t handle, uint32_t* count,
                           ze_command_queue_group_properties_t* groups) {
  Devices::Instance().Get(handle);
  return Enumerate(
      std::size(kQueueGroups), count, groups,
      [](uint32_t i, ze_command_queue_group_properties_t& group) {
        ClearResult(group, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
        group.flags = kQueueGroups[i].flags;
        group.numQueues = QueuesOf(i);
        group.maxMemoryFillPatternSize = kQueueGroups[i].max_fill_pattern;
      });
}

ze_result_t GetPciProperties(ze_device_handle_t handle,
                             ze_pci_ext_properties_t* properties) {
  constexpr uint32_t kBuses[] = {0x18, 0x42, 0x6c};
  const auto card =
      static_cast<uint32_t>(Devices::Instance().Get(handle)->card());
  ClearResult(*properties, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
  properties->address.domain = card / std::size(kBuses);
  properties->address.bus = kBuses[card % std::size(kBuses)];
  properties->maxSpeed = {-1, -1, -1};  // Unknown.
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetStatus(ze_device_handle_t handle) {
  return NoticeLoss(Devices::Instance().Get(handle)->physical())
             ? ZE_RESULT_ERROR_DEVICE_LOST
             : ZE_RESULT_SUCCESS;
}

}  // namespace

void Populate(ze_global_dditable_t& table) { table.pfnInit = Init; }

void Populate(ze_driver_dditable_t& table) {
  table.pfnGet = DriverGet;
  table.pfnGetProperties = DriverGetProperties;
  table.pfnGetExtensionFunctionAddress = GetExtensionFunction;
}

void Populate(ze_device_dditable_t& table) {
  table.pfnGet = DeviceGet;
  table.pfnGetSubDevices = GetSubDevices;
  table.pfnGetProperties = GetProperties;
  table.pfnGetComputeProperties = GetComputeProperties;
  table.pfnGetModuleProperties = GetModuleProperties;
  table.pfnGetCommandQueueGroupProperties = GetQueueGroups;
  table.pfnPciGetPropertiesExt = GetPciProperties;
  table.pfnGetStatus = GetStatus;
}

}  // namespace gammad::drivers::level_zero
