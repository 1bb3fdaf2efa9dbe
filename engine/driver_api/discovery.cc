#include "engine/driver_api/discovery.h"

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "common/status_macros.h"
#include "engine/gpu/gpu_device.h"

namespace gammad::driver_api {
namespace {

absl::Status ReadNames(const Api& api, int device, DeviceInfo& info) {
  std::array<char, 256> text{};
  GAMMAD_RETURN_IF_ERROR(api.device_name(text.data(), text.size(), device));
  info.name = text.data();
  GAMMAD_RETURN_IF_ERROR(
      api.device_pci_address(text.data(), text.size(), device));
  info.pci_address = absl::AsciiStrToLower(text.data());
  std::array<char, 16> uuid{};
  GAMMAD_RETURN_IF_ERROR(api.device_uuid(uuid.data(), device));
  info.uuid = absl::BytesToHexString({uuid.data(), uuid.size()});
  return absl::OkStatus();
}

}  // namespace

DeviceInfo Describe(const Api& api, int device, const absl::Status& fitness) {
  DeviceInfo info = GpuInfo(api.dialect().backend, device);
  info.driver = api.VersionText();
  absl::Status status = ReadNames(api, device, info);
  status.Update(fitness);
  info.unusable = std::string(status.message());
  return info;
}

absl::StatusOr<Devices> FindDevices(
    const Api& api, const std::function<DeviceInfo(int)>& describe,
    const std::function<std::shared_ptr<GpuContext>(Place)>& new_context,
    const BackendOptions& options) {
  int count = 0;
  GAMMAD_RETURN_IF_ERROR(api.device_count(&count));
  Devices devices;
  for (int device = 0; device < count; ++device) {
    devices.push_back(NewGpuDevice(
        describe(device),
        [&api, device,
         new_context]() -> absl::StatusOr<std::shared_ptr<GpuContext>> {
          GAMMAD_ASSIGN_OR_RETURN(Place place, api.Retain(device));
          return new_context(std::move(place));
        },
        options));
  }
  return devices;
}

}  // namespace gammad::driver_api
