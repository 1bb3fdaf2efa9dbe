#include "engine/level_zero/discovery.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/text.h"
#include "engine/gpu/gpu_device.h"
#include "engine/level_zero/ze_context.h"
#include "kernels/gpu/geometry.h"

namespace gammad {
namespace ze {
namespace {

absl::Status ChooseEngines(Tile& tile) {
  using Group = ze_command_queue_group_properties_t;
  GAMMAD_ASSIGN_OR_RETURN(
      const std::vector<Group> groups,
      List(
          [&](uint32_t* count, Group* items) {
            return GAMMAD_ZE(*tile.api, zeDeviceGetCommandQueueGroupProperties,
                             tile.device, count, items);
          },
          Tagged<Group>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES)));
  std::optional<uint32_t> compute;
  std::optional<uint32_t> copy;
  for (uint32_t i = 0; i < groups.size(); ++i) {
    if ((groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0) {
      compute = compute.value_or(i);
    } else if ((groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) !=
               0) {
      copy = copy.value_or(i);
    }
  }
  if (!compute)
    return absl::FailedPreconditionError("it has no compute engine");
  tile.compute_ordinal = *compute;
  tile.compute_engines = std::max(1U, groups[*compute].numQueues);
  tile.copy_ordinal = copy.value_or(*compute);
  return absl::OkStatus();
}

std::string PciAddress(const Tile& tile) {
  auto pci =
      Tagged<ze_pci_ext_properties_t>(ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
  if (tile.api->zeDevicePciGetPropertiesExt(tile.device, &pci) !=
      ZE_RESULT_SUCCESS) {
    return "";
  }
  return absl::StrFormat("%04x:%02x:%02x.%x", pci.address.domain,
                         pci.address.bus, pci.address.device,
                         pci.address.function);
}

}  // namespace

absl::Status Describe(Tile& tile, DeviceInfo& info) {
  auto device =
      Tagged<ze_device_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_ZE(*tile.api, zeDeviceGetProperties, tile.device, &device));
  info.name = device.name;
  info.uuid = absl::BytesToHexString(
      {reinterpret_cast<const char*>(device.uuid.id), sizeof(device.uuid.id)});
  info.pci_address = PciAddress(tile);
  const uint32_t threads = device.numSlices * device.numSubslicesPerSlice *
                           device.numEUsPerSubslice * device.numThreadsPerEU;
  auto driver =
      Tagged<ze_driver_properties_t>(ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
  if (tile.driver != nullptr)
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_ZE(*tile.api, zeDriverGetProperties, tile.driver, &driver));
  if (const uint32_t version = driver.driverVersion; version != 0)
    info.driver = absl::StrFormat("Level Zero %d.%d.%d", version >> 24,
                                  version >> 16 & 0xFF, version & 0xFFFF);
  tile.kind = absl::StrFormat("ze %x %04x:%04x %d", driver.driverVersion,
                              device.vendorId, device.deviceId, threads);

  auto module = Tagged<ze_device_module_properties_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_ZE(*tile.api, zeDeviceGetModuleProperties, tile.device, &module));
  if ((module.flags & ZE_DEVICE_MODULE_FLAG_FP64) == 0) {
    return absl::FailedPreconditionError(kHasNoF64);
  }
  GAMMAD_RETURN_IF_ERROR(ChooseEngines(tile));
  tile.lanes = threads * spirv::kSubGroupSize / tile.compute_engines;
  info.queues *= static_cast<int>(tile.compute_engines);
  return absl::OkStatus();
}

namespace {

absl::StatusOr<Devices> Find(const BackendOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  GAMMAD_ASSIGN_OR_RETURN(const auto drivers, Api::InitDrivers());
  Devices devices;
  for (ze_driver_handle_t driver : drivers) {
    GAMMAD_ASSIGN_OR_RETURN(const auto handles, ListTiles(*api, driver));
    for (ze_device_handle_t handle : handles) {
      Tile tile = {.api = api,
                   .driver = driver,
                   .device = handle,
                   .binaries = options.binaries};
      DeviceInfo info = GpuInfo("ze", devices.size());
      info.unusable = std::string(Describe(tile, info).message());
      if (options.copy_on_compute) tile.copy_ordinal = tile.compute_ordinal;
      devices.push_back(NewGpuDevice(
          std::move(info), [tile] { return Context::Create(tile); }, options));
    }
  }
  if (devices.empty()) return absl::NotFoundError("the driver shows no device");
  return devices;
}

}  // namespace
}  // namespace ze

absl::StatusOr<Devices> FindLevelZeroDevices(const BackendOptions& options) {
  absl::StatusOr<Devices> devices = ze::Find(options);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here sets the environment.
  const char* mask = std::getenv("ZE_AFFINITY_MASK");
  if (devices.ok() || mask == nullptr) return devices;
  return absl::NotFoundError(absl::StrCat(
      devices.status().message(), "; ZE_AFFINITY_MASK is ", Quoted(mask),
      ", and entries such as 0.1 need ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE"));
}

}  // namespace gammad
