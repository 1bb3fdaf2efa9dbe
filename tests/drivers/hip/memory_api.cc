// Memory. An address is a pointer in HIP, and a number of the same size here.
#include <bit>
#include <cstdint>

#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pins.h"
#include "tests/drivers/hip/call.h"

namespace gammad::drivers::hip {

using Handle = CUmemGenericAllocationHandle;

// hipPointerAttribute_t.
struct PointerAttributes {
  enum { kUnregistered, kHost, kDevice } type = kUnregistered;
  int device = -2;
  const void* device_address = nullptr;
  const void* host_address = nullptr;
  int is_managed = 0;
  unsigned flags = 0;
};

extern "C" {

CUresult hipMalloc(CUdeviceptr* pointer, size_t size) {
  return Call([&] { return cuMemAlloc(pointer, size); });
}

CUresult hipFree(CUdeviceptr pointer) {
  return Call([&] { return cuMemFree(pointer); });
}

CUresult hipHostMalloc(void** address, size_t size, unsigned flags) {
  constexpr unsigned kCoherent = 0x40000000;
  // Before 6.2, hipStreamQuery does not flush the GPU's cache.
  if (flags != 0 && (flags & kCoherent) == 0)
    Misuse(
        "the host may not see a kernel's writes to memory that is not "
        "coherent");
  return Call(
      [&] { return cuMemHostAlloc(address, size, flags & ~kCoherent); });
}

CUresult hipHostFree(void* address) {
  return Call([&] { return cuMemFreeHost(address); });
}

CUresult hipHostRegister(void* address, size_t size, unsigned flags) {
  return Call([&] { return cuMemHostRegister(address, size, flags); });
}

CUresult hipHostUnregister(void* address) {
  return Call([&] { return cuMemHostUnregister(address); });
}

// It succeeds for any address, and for the memory of any device.
CUresult hipPointerGetAttributes(PointerAttributes* found,
                                 const void* address) {
  return Call([&] {
    *found = {};
    if (const auto allocation = FindAllocation(address)) {
      *found = {
          allocation->on_device() ? PointerAttributes::kDevice
                                  : PointerAttributes::kHost,
          cuda::OrdinalOf(static_cast<cuda::Device&>(allocation->device())),
          address};
    } else if (FindPin(address) != nullptr) {
      // The device has registered memory at an address of its own.
      *found = {PointerAttributes::kHost, ThreadsDevice(), found, address};
    }
    return CUDA_SUCCESS;
  });
}

CUresult hipMemsetD8Async(CUdeviceptr to, uint8_t value, size_t size,
                          CUstream stream) {
  return Call([&] { return cuMemsetD8Async(to, value, size, stream); });
}

CUresult hipMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size,
                            CUstream stream) {
  return Call([&] { return cuMemcpyDtoHAsync(to, from, size, stream); });
}

CUresult hipMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size,
                            CUstream stream) {
  return Call([&] { return cuMemcpyHtoDAsync(to, from, size, stream); });
}

CUresult hipMemCreate(Handle* handle, size_t size,
                      const CUmemAllocationProp* properties, uint64_t flags) {
  return Call([&] {
    return Version() < 60'200'000
               ? CUDA_ERROR_NOT_SUPPORTED
               : cuMemCreate(handle, size, properties, flags);
  });
}

// Before 7.1, `shareable` is the address of the descriptor.
CUresult hipMemImportFromShareableHandle(Handle* handle, void* shareable,
                                         CUmemAllocationHandleType type) {
  if (Version() < 70'100'000)
    shareable = std::bit_cast<void*>(intptr_t{*static_cast<int*>(shareable)});
  return Call(
      [&] { return cuMemImportFromShareableHandle(handle, shareable, type); });
}

CUresult hipMemExportToShareableHandle(void* fd, Handle handle,
                                       CUmemAllocationHandleType type,
                                       uint64_t flags) {
  return Call(
      [&] { return cuMemExportToShareableHandle(fd, handle, type, flags); });
}

CUresult hipMemRelease(Handle handle) {
  return Call([&] { return cuMemRelease(handle); });
}

CUresult hipMemAddressReserve(CUdeviceptr* pointer, size_t size,
                              size_t alignment, CUdeviceptr hint,
                              uint64_t flags) {
  return Call([&] {
    return cuMemAddressReserve(pointer, size, alignment, hint, flags);
  });
}

CUresult hipMemAddressFree(CUdeviceptr pointer, size_t size) {
  return Call([&] { return cuMemAddressFree(pointer, size); });
}

CUresult hipMemMap(CUdeviceptr pointer, size_t size, size_t offset,
                   Handle handle, uint64_t flags) {
  return Call([&] { return cuMemMap(pointer, size, offset, handle, flags); });
}

CUresult hipMemUnmap(CUdeviceptr pointer, size_t size) {
  return Call([&] { return cuMemUnmap(pointer, size); });
}

CUresult hipMemSetAccess(CUdeviceptr pointer, size_t size,
                         const CUmemAccessDesc* accesses, size_t count) {
  return Call([&] { return cuMemSetAccess(pointer, size, accesses, count); });
}

}  // extern "C"
}  // namespace gammad::drivers::hip
