#include "engine/cuda/cuda_context.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/gpu/modules.h"

namespace gammad::cuda {
namespace {

// A driver refuses the code of a later CUDA by its label. Our PTX has nothing
// newer than CUDA 12.0's, so it is offered again under that one's.
absl::Status LoadImage(const Api& api, const std::vector<uint8_t>& fatbin,
                       CUmodule& module) {
  absl::Status status =
      GAMMAD_CUDA(api, cuModuleLoadData, &module, fatbin.data());
  if (!absl::IsInternal(status) || api.version >= CUDA_VERSION) return status;
  const std::string_view bytes(reinterpret_cast<const char*>(fatbin.data()),
                               fatbin.size());
  const size_t start = bytes.find("\n.target ");
  const std::string ptx =
      std::string(".version 8.0")
          .append(bytes.substr(start, bytes.find('\0', start) - start));
  status = GAMMAD_CUDA(api, cuModuleLoadData, &module, ptx.c_str());
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(status.message(), "; the driver is for ",
                       VersionText(api.version), " and gammad was built with ",
                       VersionText(CUDA_VERSION),
                       ", so update the driver, or build gammad with an nvcc "
                       "that is no newer")};
}

}  // namespace

absl::StatusOr<std::shared_ptr<GpuContext>> Context::Retain(
    const Api& api, CUdevice device, std::shared_ptr<BinaryCache> binaries) {
  CUcontext context = nullptr;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api, cuDevicePrimaryCtxRetain, &context, device));
  return std::make_shared<Context>(api, device, context, /*retained=*/true,
                                   std::move(binaries));
}

absl::StatusOr<std::shared_ptr<Context>> Context::Borrow(const Api& api,
                                                         CUcontext context) {
  GAMMAD_RETURN_IF_ERROR(GAMMAD_CUDA(api, cuCtxPushCurrent, context));
  CUdevice device = 0;
  const absl::Status found = GAMMAD_CUDA(api, cuCtxGetDevice, &device);
  api.cuCtxPopCurrent(&context);
  GAMMAD_RETURN_IF_ERROR(found);
  return std::make_shared<Context>(api, device, context, /*retained=*/false,
                                   std::make_shared<BinaryCache>());
}

Context::~Context() {
  {
    const Current current(*this);
    for (const auto& [name, module] : modules_) {
      api_.cuModuleUnload(module);
    }
  }
  if (retained_) api_.cuDevicePrimaryCtxRelease(device_);
}

absl::StatusOr<int> Context::Attribute(CUdevice_attribute attribute) const {
  int value = 0;
  GAMMAD_RETURN_IF_ERROR(
      GAMMAD_CUDA(api_, cuDeviceGetAttribute, &value, attribute, device_));
  return value;
}

// A device for which the image has no cubin compiles its PTX, and the driver
// keeps the result in a cache of its own. So there is no binary to hand on, but
// the devices of a kind wait for the first, and then find its work there.
absl::StatusOr<CUmodule> Context::GetModule(Module module,
                                            Conversions conversions) {
  const std::string name = ImageName(module, conversions);
  const absl::MutexLock lock(&mutex_);
  if (modules_.contains(name)) return modules_[name];
  GAMMAD_ASSIGN_OR_RETURN(
      const int major, Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  GAMMAD_ASSIGN_OR_RETURN(
      const int minor, Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  const Current current(*this);
  CUmodule loaded = nullptr;
  const auto load = [&](const Binary&) {
    return LoadImage(api_, Unpack(PackedFatbin(name)), loaded);
  };
  GAMMAD_RETURN_IF_ERROR(binaries_->LoadOrCompile(
      absl::StrCat("cuda ", major, ".", minor, " ", name), load,
      [&]() -> absl::StatusOr<Binary> {
        GAMMAD_RETURN_IF_ERROR(load({}));
        return Binary();
      }));
  return modules_[name] = loaded;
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
