#include "engine/level_zero/ze_context.h"

#include <unistd.h>

#include <string>
#include <utility>

#include "engine/level_zero/dma_buf.h"
#include "engine/level_zero/ze_module.h"

namespace gammad::ze {
namespace {

constexpr size_t kAlignment = 4096;

}  // namespace

absl::StatusOr<std::shared_ptr<GpuContext>> Context::Create(const Tile& tile) {
  const auto desc = Tagged<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  ze_context_handle_t context = nullptr;
  ze_device_handle_t device = tile.device;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(*tile.api, zeContextCreateEx, tile.driver,
                                   &desc, 1, &device, &context));
  return std::make_shared<Context>(
      tile, Owned<ze_context_handle_t>(context, {tile.api->zeContextDestroy}));
}

std::shared_ptr<Context> Context::Borrow(const Tile& tile,
                                         ze_context_handle_t context) {
  const auto leave = [](ze_context_handle_t) { return ZE_RESULT_SUCCESS; };
  return std::make_shared<Context>(
      tile, Owned<ze_context_handle_t>(context, {leave}));
}

absl::Status Context::AddEvents(Events& to) const {
  constexpr uint32_t kEvents = 8;
  auto pool_desc =
      Tagged<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  pool_desc.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
  pool_desc.count = kEvents;
  ze_device_handle_t device = tile().device;
  ze_event_pool_handle_t pool = nullptr;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeEventPoolCreate, handle(),
                                   &pool_desc, 1, &device, &pool));
  to.pools.push_back({pool, {api().zeEventPoolDestroy}});
  for (uint32_t i = 0; i < kEvents; ++i) {
    auto desc = Tagged<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
    desc.index = i;
    desc.signal = ZE_EVENT_SCOPE_FLAG_HOST;
    desc.wait = ZE_EVENT_SCOPE_FLAG_HOST;
    ze_event_handle_t event = nullptr;
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_ZE(api(), zeEventCreate, pool, &desc, &event));
    to.events.push_back({event, {api().zeEventDestroy}});
  }
  return absl::OkStatus();
}

absl::StatusOr<ze_module_handle_t> Context::GetModule(Module module,
                                                      Conversions conversions) {
  const std::string name = ImageName(module, conversions);
  const absl::MutexLock lock(&mutex_);
  Owned<ze_module_handle_t>& loaded = modules_[name];
  if (loaded == nullptr) {
    GAMMAD_ASSIGN_OR_RETURN(loaded, LoadModule(tile_, handle(), name));
  }
  return loaded.get();
}

Buffer Context::Own(void* allocation) {
  return {static_cast<std::byte*>(allocation),
          [context = shared_from_this()](void* data) {
            context->api().zeMemFree(context->handle(), data);
          }};
}

absl::StatusOr<Buffer> Context::AllocateOnDevice(size_t bytes,
                                                 const void* extension) {
  auto desc = Tagged<ze_device_mem_alloc_desc_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  desc.pNext = extension;
  void* data = nullptr;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeMemAllocDevice, handle(), &desc,
                                   bytes, kAlignment, tile_.device, &data));
  Buffer buffer = Own(data);
  // Otherwise a full GPU shows only when a command uses the memory, as it does
  // with version 22.43 of the driver in any case.
  absl::Status resident = GAMMAD_ZE(api(), zeContextMakeMemoryResident,
                                    handle(), tile_.device, data, bytes);
  // Any other refusal leaves it to the first command, as on simulated tiles.
  if (absl::IsResourceExhausted(resident)) return resident;
  return buffer;
}

absl::StatusOr<Buffer> Context::Allocate(Memory memory, size_t bytes) {
  if (memory == Memory::kDevice) return AllocateOnDevice(bytes, nullptr);
  const auto desc =
      Tagged<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  void* data = nullptr;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeMemAllocHost, handle(), &desc,
                                   bytes, kAlignment, &data));
  return Own(data);
}

// A dma-buf, because IPC handles have a private layout that varies by driver.
absl::StatusOr<Context::Exported> Context::Export(size_t bytes) {
  auto exportable = Tagged<ze_external_memory_export_desc_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
  exportable.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  GAMMAD_ASSIGN_OR_RETURN(Buffer data, AllocateOnDevice(bytes, &exportable));
  auto exported = Tagged<ze_external_memory_export_fd_t>(
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
  exported.flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  auto properties = Tagged<ze_memory_allocation_properties_t>(
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  properties.pNext = &exported;
  GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api(), zeMemGetAllocProperties, handle(),
                                   data.get(), &properties, nullptr));
  return Exported{std::move(data), exported.fd};
}

// Version 22.43 leaves its descriptor open, and with it the memory. This tries
// a buffer that no command has used, so that the driver cannot put off its
// work.
absl::StatusOr<bool> Context::LeavesExportsOpen() {
  const absl::MutexLock lock(&probe_mutex_);
  if (!leaves_exports_open_) {
    GAMMAD_ASSIGN_OR_RETURN(Exported probe, Export(kSharedPageBytes));
    GAMMAD_ASSIGN_OR_RETURN(const Descriptor witness,
                            Duplicate(probe.drivers_fd));
    probe.data.reset();
    leaves_exports_open_ = CloseIfLeftOpen(probe.drivers_fd, witness.get());
  }
  return *leaves_exports_open_;
}

absl::StatusOr<SharedBuffer> Context::AllocateShared(size_t bytes) {
  GAMMAD_ASSIGN_OR_RETURN(const bool left_open, LeavesExportsOpen());
  GAMMAD_ASSIGN_OR_RETURN(Exported exported, Export(bytes));
  Buffer data = exported.data;
  if (left_open) {
    data = {data.get(), [exported](void*) mutable {
              exported.data.reset();
              close(exported.drivers_fd);
            }};
    exported.data.reset();
  }
  GAMMAD_ASSIGN_OR_RETURN(Descriptor descriptor,
                          Duplicate(exported.drivers_fd));
  return SharedBuffer{std::move(data), bytes, std::move(descriptor)};
}

// An extension of Intel's. Without it, the driver pins the memory for each
// copy.
Buffer Context::Pin(Buffer memory, size_t bytes) {
  if (tile_.driver == nullptr) return memory;
  const auto find = [this](const char* name, auto*& function) {
    return api().zeDriverGetExtensionFunctionAddress(
               tile_.driver, name, reinterpret_cast<void**>(&function)) ==
           ZE_RESULT_SUCCESS;
  };
  ze_result_t (*pin)(ze_driver_handle_t, void*, size_t) = nullptr;
  ze_result_t (*unpin)(ze_driver_handle_t, void*) = nullptr;
  const absl::StatusOr<ze_driver_handle_t> own = Api::Unwrap(tile_.driver);
  if (!own.ok() || !find("zexDriverImportExternalPointer", pin) ||
      !find("zexDriverReleaseImportedPointer", unpin) ||
      pin(*own, memory.get(), bytes) != ZE_RESULT_SUCCESS) {
    return memory;
  }
  return {memory.get(), [driver = *own, unpin, memory](void* pinned) {
            unpin(driver, pinned);
          }};
}

}  // namespace gammad::ze
