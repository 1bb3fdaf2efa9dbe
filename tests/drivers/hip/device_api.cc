// Versions, errors, which devices are visible, and what they say of themselves.
#include <cstring>
#include <utility>

#include "absl/strings/str_format.h"
#include "tests/drivers/common/environment.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/hip/call.h"

namespace gammad::drivers {
namespace {

// HIP's UUID is these 16 characters.
std::string UniqueId(const cuda::Device& device) {
  return absl::StrFormat("5e1f7e57c0ffee%02x", device.index());
}

std::string RocrUuid(const cuda::Device& device) {
  return "GPU-" + UniqueId(device);
}

CUresult WithDevice(int ordinal,
                    absl::FunctionRef<void(const cuda::Device&)> use) {
  return hip::CallOnAny([&] {
    cuda::Device* device = nullptr;
    const CUresult result = cuda::FindDevice(ordinal, device);
    if (result == CUDA_SUCCESS) use(*device);
    return result;
  });
}

}  // namespace

const char* cuda::BackendName() { return "hip"; }

// HIP chooses among those that the layer below it shows. Where its own variable
// is unset or empty, it reads CUDA's.
std::vector<cuda::Device*> cuda::VisibleAmong(const std::vector<Device*>& all) {
  std::vector<Device*> shown = ListedIn("ROCR_VISIBLE_DEVICES", all, RocrUuid);
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (!Variable(name).value_or("").empty())
      return ListedIn(name, shown, RocrUuid);
  }
  return shown;
}

namespace hip {
extern "C" {

CUresult hipRuntimeGetVersion(int* version) {
  *version = Version();
  return CUDA_SUCCESS;
}

CUresult hipInit(unsigned flags) {
  return CallOnAny([&] { return cuInit(flags); });
}

const char* hipGetErrorName(CUresult error) {
  switch (error) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return "hipErrorOutOfMemory";
    case CUDA_ERROR_NO_DEVICE:
      return "hipErrorNoDevice";
    case CUDA_ERROR_LAUNCH_FAILED:
      return "hipErrorLaunchFailure";
    default:
      return "hipErrorUnknown";
  }
}

CUresult hipGetLastError() {
  return std::exchange(ThreadsLastError(), CUDA_SUCCESS);
}

CUresult hipGetDeviceCount(int* count) {
  return CallOnAny([&] { return cuDeviceGetCount(count); });
}

CUresult hipGetDevice(int* ordinal) {
  return WithDevice(ThreadsDevice(),
                    [&](auto&) { *ordinal = ThreadsDevice(); });
}

CUresult hipSetDevice(int ordinal) {
  return WithDevice(ordinal, [&](auto&) { ThreadsDevice() = ordinal; });
}

CUresult hipDeviceGetName(char* name, int size, int ordinal) {
  return CallOnAny([&] { return cuDeviceGetName(name, size, ordinal); });
}

CUresult hipDeviceGetPCIBusId(char* address, int size, int ordinal) {
  return WithDevice(ordinal, [&](const cuda::Device& device) {
    absl::SNPrintF(address, size, "%04x:c1:00.0", device.index());
  });
}

CUresult hipDeviceGetUuid(char* uuid, int ordinal) {
  return WithDevice(ordinal, [&](const cuda::Device& device) {
    UniqueId(device).copy(uuid, 16);
  });
}

CUresult hipDeviceGetAttribute(int* value, int attribute, int ordinal) {
  return WithDevice(ordinal, [&](const cuda::Device& device) {
    switch (attribute) {
      case 63:  // hipDeviceAttributeMultiprocessorCount
        *value = device.CurrentFaults().multiprocessors;
        break;
      case 65:  // hipDeviceAttributePageableMemoryAccess
        *value = device.CurrentFaults().pageable ? 1 : 0;
        break;
      default:
        Misuse("device attribute ", attribute, " is not supported");
    }
  });
}

// Of its 1,472 bytes, only gcnArchName means anything here.
CUresult hipGetDevicePropertiesR0600(char* properties, int ordinal) {
  return WithDevice(ordinal, [&](const cuda::Device& device) {
    std::memset(properties, '?', 1472);
    absl::SNPrintF(properties + 1160, 256, "%s:sramecc+:xnack%c",
                   ArchitectureOf(device),
                   device.CurrentFaults().pageable ? '+' : '-');
  });
}

}  // extern "C"
}  // namespace hip
}  // namespace gammad::drivers
