// Allocations, copies and fills.
#include <cuda.h>

#include <bit>
#include <cstddef>
#include <memory>

#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/memory.h"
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
  if (const CUresult error = GetCurrent(context)) return error;
  Device& device = context->device;
  if (device.HasLostFault()) {
    Scheduler::Instance().Lose(*context->engine);
    return CUDA_ERROR_LAUNCH_FAILED;
  }
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > kMaxAllocationSize ||
      (kind == MemoryKind::kDevice && device.CurrentFaults().no_memory)) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  address = Allocate(kind, size, context, device);
  return CUDA_SUCCESS;
}

CUresult FreeInCurrent(const void* address, bool on_device) {
  std::shared_ptr<Context> context;
  if (const CUresult error = GetCurrentToRelease(context)) return error;
  return IsDeviceMemory(address, 1) == on_device && Free(address, context.get())
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult Copy(void* to, const void* from, size_t size, bool to_device,
              CUstream handle) {
  std::shared_ptr<Stream> stream;
  if (const CUresult error = GetStream(handle, stream)) return error;
  if (!IsDeviceMemory(to_device ? to : from, size) ||
      IsDeviceMemory(to_device ? from : to, 1)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return stream->Enqueue(
      CopyCommand(stream->context().place(), to, from, size));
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
  return Copy(to, Address(from), size, /*to_device=*/false, handle);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size,
                           CUstream handle) {
  return Copy(Address(to), from, size, /*to_device=*/true, handle);
}

}  // extern "C"
}  // namespace gammad::drivers::cuda
