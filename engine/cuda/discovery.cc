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
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuDeviceGetUuid, &uuid, device));
  info.uuid = absl::BytesToHexString({uuid.bytes, sizeof(uuid.bytes)});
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
    info.unusable =
        std::string(cuda::Describe(*api, ordinal, device, info).message());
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
