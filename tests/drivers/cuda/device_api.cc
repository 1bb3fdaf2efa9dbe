// Initialisation, error names, and what the devices say about themselves.
#include <cuda.h>

#include "absl/strings/str_format.h"
#include "tests/drivers/common/environment.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/cuda/device.h"

namespace gammad::drivers::cuda {
namespace {

int Attribute(const Device& device, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return device.architecture() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return device.architecture() % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return device.CurrentFaults().multiprocessors;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return static_cast<int>(device.most_shared_bytes());
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      return CU_COMPUTEMODE_DEFAULT;
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
      return 1;
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
      return device.index();
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return 0x9b;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
      return device.CurrentFaults().pageable ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
      return 0;
    default:
      Misuse("device attribute ", attribute, " is not supported");
  }
}

#define GAMMAD_ERROR_NAME(error) \
  case error:                    \
    return #error

// Knows the results that this driver gives.
const char* ErrorName(CUresult error) {
  switch (error) {
    GAMMAD_ERROR_NAME(CUDA_SUCCESS);
    GAMMAD_ERROR_NAME(CUDA_ERROR_INVALID_VALUE);
    GAMMAD_ERROR_NAME(CUDA_ERROR_OUT_OF_MEMORY);
    GAMMAD_ERROR_NAME(CUDA_ERROR_NOT_INITIALIZED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_NO_DEVICE);
    GAMMAD_ERROR_NAME(CUDA_ERROR_INVALID_DEVICE);
    GAMMAD_ERROR_NAME(CUDA_ERROR_INVALID_IMAGE);
    GAMMAD_ERROR_NAME(CUDA_ERROR_INVALID_CONTEXT);
    GAMMAD_ERROR_NAME(CUDA_ERROR_NO_BINARY_FOR_GPU);
    GAMMAD_ERROR_NAME(CUDA_ERROR_INVALID_HANDLE);
    GAMMAD_ERROR_NAME(CUDA_ERROR_NOT_FOUND);
    GAMMAD_ERROR_NAME(CUDA_ERROR_NOT_READY);
    GAMMAD_ERROR_NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_LAUNCH_FAILED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_NOT_SUPPORTED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_ILLEGAL_STATE);
    GAMMAD_ERROR_NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    GAMMAD_ERROR_NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    default:
      return nullptr;
  }
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned int flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return Initialize() ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) {
  const auto asked = Variable("GAMMAD_TEST_CUDA_VERSION");
  *version = asked ? std::stoi(*asked) : CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = ErrorName(error);
  return *name == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  if (DeviceCount() == 0) return CUDA_ERROR_NOT_INITIALIZED;
  *count = DeviceCount();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* handle, int ordinal) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(ordinal, device)) return error;
  *handle = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice handle) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(handle, device)) return error;
  if (size <= 0) return CUDA_ERROR_INVALID_VALUE;
  absl::SNPrintF(name, size, "Test GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice handle) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(handle, device)) return error;
  *uuid = device->uuid();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute,
                              CUdevice handle) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(handle, device)) return error;
  *value = Attribute(*device, attribute);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice handle) {
  Device* device = nullptr;
  if (const CUresult error = FindDevice(handle, device)) return error;
  if (size <= 0) return CUDA_ERROR_INVALID_VALUE;
  // In capitals, like NVIDIA's and unlike sysfs.
  absl::SNPrintF(address, size, "%04X:%02X:00.0",
                 Attribute(*device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                 Attribute(*device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID));
  return CUDA_SUCCESS;
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
