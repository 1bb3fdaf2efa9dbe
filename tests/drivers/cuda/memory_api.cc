// Allocations, pinning, copies and fills.
#include <cuda.h>

#include <bit>
#include <cstddef>
#include <memory>

#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pages.h"
#include "tests/drivers/common/pins.h"
#include "tests/drivers/cuda/context.h"
#include "tests/drivers/cuda/stream.h"

namespace gammad::drivers::cuda {
namespace {

void* Address(CUdeviceptr pointer) { return std::bit_cast<void*>(pointer); }

bool IsDeviceMemory(const void* address, size_t size) {
  const auto allocation = FindAllocation(address);
  return allocation && allocation->on_device() &&
         allocation->Contains(address, size);
}

CUresult AllocateInCurrent(MemoryKind kind, size_t size, void*& address) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToAllocate(context)) return error;
  Device& device = context->device;
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > kMaxAllocationSize ||
      (kind == MemoryKind::kDevice && device.CurrentFaults().no_memory)) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  address = Allocate(kind, size, context, device);
  return CUDA_SUCCESS;
}

// What cuMemMap made has no context, and only cuMemUnmap ends it.
bool IsFreeable(const void* address, bool on_device) {
  const auto allocation = FindAllocation(address);
  return allocation && allocation->on_device() == on_device &&
         allocation->context() != nullptr;
}

CUresult FreeInCurrent(const void* address, bool on_device) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToRelease(context)) return error;
  // CUDA first waits for every stream.
  context->device.Count("wait", 0, "all");
  return IsFreeable(address, on_device) && Free(address, context.get())
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

bool OverrunsPin(const void* address, size_t size) {
  const auto pin = FindPin(address);
  return pin != nullptr && !pin->Contains(address, size);
}

CUresult Copy(void* to, const void* from, size_t size, bool to_device,
              Stream& stream) {
  const void* const host = to_device ? from : to;
  if (!IsDeviceMemory(to_device ? to : from, size) || IsDeviceMemory(host, 1) ||
      OverrunsPin(host, size)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return stream.Enqueue(CopyCommand(stream.context().place(), to, from, size));
}

CUresult CheckPin(const void* address, const Context& context) {
  const auto pin = FindPin(address);
  if (pin == nullptr || !pin->Serves(&context))
    return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  return pin->begin == address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

extern "C" {

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) {
  void* address = nullptr;
  const CUresult result = AllocateInCurrent(MemoryKind::kDevice, size, address);
  if (result == CUDA_SUCCESS) *pointer = std::bit_cast<CUdeviceptr>(address);
  return result;
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned int flags) {
  const bool portable = (flags & CU_MEMHOSTALLOC_PORTABLE) != 0;
  return AllocateInCurrent(
      portable ? MemoryKind::kPortableHost : MemoryKind::kHost, size, *address);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return FreeInCurrent(Address(pointer), /*on_device=*/true);
}

CUresult cuMemFreeHost(void* address) {
  return FreeInCurrent(address, /*on_device=*/false);
}

CUresult cuMemHostRegister(void* address, size_t size, unsigned int flags) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  if (const CUresult error = CheckOutsideCapture()) return error;
  if (flags > CU_MEMHOSTREGISTER_PORTABLE)
    Misuse("only the portable flag is supported");
  if (size == 0 || !IsMapped(address, size) ||
      FindAllocation(address) != nullptr)
    return CUDA_ERROR_INVALID_VALUE;
  return AddPin({address, size, context.get(), /*portable=*/flags != 0,
                 context->device})
             ? CUDA_SUCCESS
             : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

CUresult cuMemHostUnregister(void* address) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToRelease(context)) return error;
  if (const CUresult error = CheckPin(address, *context)) return error;
  RemovePin(address);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute,
                               CUdeviceptr pointer) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER &&
      attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
    Misuse("pointer attribute ", attribute, " is not supported");
  const auto allocation = FindAllocation(Address(pointer));
  if (allocation == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
    *static_cast<CUmemorytype*>(value) =
        allocation->on_device() ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    return CUDA_SUCCESS;
  }
  if (allocation->on_device() && &allocation->device() != &context->device)
    return CUDA_ERROR_INVALID_VALUE;
  *static_cast<CUdeviceptr*>(value) = pointer;
  return CUDA_SUCCESS;
}

// Not NVIDIA's. It lets a host function imitate a kernel that has no PTX.
void* cuTestDeviceView(const void* address) {
  if (!IsDeviceMemory(address, 1)) Misuse("a view of other than device memory");
  return FindAllocation(address)->Translate(address);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size,
                         CUstream handle) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  if (!IsDeviceMemory(Address(to), size)) return CUDA_ERROR_INVALID_VALUE;
  return stream->Enqueue(FillCommand(stream->context().place(), Address(to),
                                     {std::byte{value}}, size));
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size,
                           CUstream handle) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  return Copy(to, Address(from), size, /*to_device=*/false, *stream);
}

// Waits for no other stream, as if all of them were non-blocking.
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrent(context)) return error;
  if (const CUresult error = CheckOutsideCapture()) return error;
  context->device.Count("wait", 0, "all");
  Stream stream(context);
  if (const CUresult error =
          Copy(to, Address(from), size, /*to_device=*/false, stream))
    return error;
  return stream.Wait(absl::InfiniteDuration());
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size,
                           CUstream handle) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  return Copy(Address(to), from, size, /*to_device=*/true, *stream);
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
