#include "server/backends/cuda/cuda_context.h"

#include <bit>

#include "common/status_macros.h"
#include "kernels/modules.h"
#include "server/backends/cuda/cuda_stream.h"

namespace gammad::cuda {

absl::StatusOr<std::shared_ptr<GpuContext>> Context::Retain(const Api& api,
                                                            CUdevice device) {
  CUcontext context = nullptr;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api, cuDevicePrimaryCtxRetain, &context, device));
  return std::make_shared<Context>(api, device, context);
}

Context::~Context() {
  {
    const Current current(*this);
    for (const auto& [conversions, module] : modules_) {
      api_.cuModuleUnload(module);
    }
  }
  api_.cuDevicePrimaryCtxRelease(device_);
}

absl::StatusOr<CUmodule> Context::Module(Conversions conversions) {
  const absl::MutexLock lock(&mutex_);
  if (!modules_.contains(conversions)) {
    const Current current(*this);
    const auto image =
        conversions == Conversions::kNative ? FatbinNative() : FatbinSoftware();
    CUmodule module = nullptr;
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_CUDA(api_, cuModuleLoadData, &module, image.data()));
    modules_[conversions] = module;
  }
  return modules_[conversions];
}

absl::StatusOr<std::unique_ptr<Stream>> Context::NewStream(
    Conversions conversions) {
  GAMMAD_ASSIGN_OR_RETURN(CUmodule module, Module(conversions));
  return OpenStream(shared_from_this(), module);
}

absl::StatusOr<Buffer> Context::Allocate(Memory memory, size_t bytes) {
  const auto context = shared_from_this();
  const Context::Current current(*this);
  if (memory == Memory::kHost) {
    void* data = nullptr;
    GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api_, cuMemHostAlloc, &data, bytes,
                                       CU_MEMHOSTALLOC_PORTABLE));
    return Buffer(static_cast<std::byte*>(data), [context](void* pinned) {
      const Context::Current freeing(*context);
      context->api().cuMemFreeHost(pinned);
    });
  }
  CUdeviceptr address = 0;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api_, cuMemAlloc, &address, bytes));
  return Buffer(std::bit_cast<std::byte*>(address), [context, address](void*) {
    const Context::Current freeing(*context);
    context->api().cuMemFree(address);
  });
}

absl::StatusOr<SharedBuffer> Context::AllocateShared(size_t bytes) {
  const Current current(*this);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device_;
  CUmemGenericAllocationHandle handle = 0;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api_, cuMemCreate, &handle, bytes, &properties, 0));
  int fd = -1;
  const absl::Status exported =
      GAMMAD_CUDA(api_, cuMemExportToShareableHandle, &fd, handle,
                  CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
  Descriptor descriptor(fd);
  GAMMAD_ASSIGN_OR_RETURN(
      Buffer mapping,
      api_.MapAndRelease(handle, bytes, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  GAMMAD_RETURN_IF_ERROR(exported);
  Buffer data(mapping.get(),
              [context = shared_from_this(), mapping](void*) mutable {
                const Current unmapping(*context);
                mapping.reset();
              });
  return SharedBuffer{std::move(data), bytes, std::move(descriptor)};
}

Buffer Context::Pin(Buffer memory, size_t bytes) {
  const Current current(*this);
  if (api_.cuMemHostRegister(memory.get(), bytes,
                             CU_MEMHOSTREGISTER_PORTABLE) != CUDA_SUCCESS)
    return memory;
  return {memory.get(), [context = shared_from_this(), memory](void* pinned) {
            const Current unpinning(*context);
            context->api().cuMemHostUnregister(pinned);
          }};
}

}  // namespace gammad::cuda
