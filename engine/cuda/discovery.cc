#include "engine/cuda/discovery.h"

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_context.h"
#include "engine/gpu/gpu_device.h"

namespace gammad {
namespace cuda {

absl::Status Describe(const Api& api, int ordinal, CUdevice& device,
                      DeviceInfo& info) {
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuDeviceGet, &device, ordinal));
  std::array<char, 256> text{};
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api, cuDeviceGetName, text.data(), text.size(), device));
  info.name = text.data();
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api, cuDeviceGetPCIBusId, text.data(), text.size(), device));
  info.pci_address = absl::AsciiStrToLower(text.data());
  CUuuid uuid{};
  // The first version gives a MIG slice its parent's.
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuDeviceGetUuid_v2, &uuid, device));
  info.uuid = absl::BytesToHexString({uuid.bytes, sizeof(uuid.bytes)});
  info.driver = VersionText(api.version);
  int major = 0;
  int minor = 0;
  api.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                           device);
  api.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                           device);
  if (10 * major + minor < 75)
    info.unusable =
        absl::StrCat("its compute capability is ", major, ".", minor,
                     ", and gammad needs 7.5; use a newer GPU, or the CPU, "
                     "which gives the same samples");
  return absl::OkStatus();
}

}  // namespace cuda

absl::StatusOr<Devices> FindCudaDevices(const BackendOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const cuda::Api* api, cuda::Api::Get());
  int count = 0;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(*api, cuDeviceGetCount, &count));
  Devices devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    DeviceInfo info = GpuInfo("cuda", ordinal);
    CUdevice device = 0;
    const absl::Status found = cuda::Describe(*api, ordinal, device, info);
    if (!found.ok()) info.unusable = std::string(found.message());
    devices.push_back(NewGpuDevice(
        std::move(info),
        [api, device, binaries = options.binaries] {
          return cuda::Context::Retain(*api, device, binaries);
        },
        options));
  }
  return devices;
}

}  // namespace gammad
