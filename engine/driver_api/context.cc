#include "engine/driver_api/context.h"

#include <algorithm>

#include "common/status_macros.h"
#include "kernels/gpu/modules.h"

namespace gammad::driver_api {

Context::~Context() {
  const auto current = MakeCurrent();
  for (const auto& [name, loaded] : modules_)
    api_.unload_module(loaded.module).IgnoreError();
}

absl::StatusOr<void*> Context::GetModule(const std::string& image_name) {
  const absl::MutexLock lock(&mutex_);
  if (!modules_.contains(image_name)) {
    GAMMAD_ASSIGN_OR_RETURN(Loaded loaded, Load(image_name));
    modules_[image_name] = std::move(loaded);
  }
  return modules_[image_name].module;
}

absl::StatusOr<Context::Function> Context::Find(KernelId id,
                                                Conversions conversions) {
  const auto current = MakeCurrent();
  GAMMAD_ASSIGN_OR_RETURN(void* const module,
                          GetModule(ImageName(ModuleOf(id), conversions)));
  void* handle = nullptr;
  GAMMAD_RETURN_IF_ERROR(api_.find_kernel(&handle, module, NameOf(id.kernel)));
  GAMMAD_ASSIGN_OR_RETURN(const Group group,
                          ReadyGroup(handle, id.kernel, conversions));
  int fit = 0;
  GAMMAD_RETURN_IF_ERROR(api_.groups_that_fit(
      &fit, handle, static_cast<int>(group.threads), group.local_bytes));
  // If none fits, the launch says why.
  uint32_t each = std::max(fit, 1);
  if (group.per_multiprocessor != 0)
    each = std::min(each, group.per_multiprocessor);
  GAMMAD_ASSIGN_OR_RETURN(
      const int multiprocessors,
      api_.Attribute(api_.dialect().multiprocessor_count, device()));
  return Function{handle, {group, each * multiprocessors}};
}

absl::StatusOr<Buffer> Context::Allocate(Memory memory, size_t bytes) {
  const auto current = MakeCurrent();
  const bool host = memory == Memory::kHost;
  void* data = nullptr;
  GAMMAD_RETURN_IF_ERROR(
      host ? api_.allocate_host(&data, bytes, api_.dialect().host_memory_flags)
           : api_.allocate(&data, bytes));
  return Buffer(static_cast<std::byte*>(data),
                [context = shared_from_this(), host](void* start) {
                  const auto freeing = context->MakeCurrent();
                  const Api& api = context->api();
                  (host ? api.free_host : api.free)(start).IgnoreError();
                });
}

absl::StatusOr<SharedBuffer> Context::AllocateShared(size_t bytes) {
  GAMMAD_RETURN_IF_ERROR(api_.CheckSharing());
  const auto current = MakeCurrent();
  const MemoryProperties properties = {.location = {.device = device()}};
  void* handle = nullptr;
  GAMMAD_RETURN_IF_ERROR(api_.create_memory(&handle, bytes, &properties, 0));
  int fd = -1;
  const absl::Status exported =
      api_.export_memory(&fd, handle, kFileDescriptor, 0);
  Descriptor descriptor(fd);
  GAMMAD_ASSIGN_OR_RETURN(Buffer mapping, api_.MapAndRelease(handle, bytes));
  GAMMAD_RETURN_IF_ERROR(exported);
  Buffer data(mapping.get(),
              [context = shared_from_this(), mapping](void*) mutable {
                const auto unmapping = context->MakeCurrent();
                mapping.reset();
              });
  return SharedBuffer{std::move(data), bytes, std::move(descriptor)};
}

Buffer Context::Pin(Buffer memory, size_t bytes) {
  const auto current = MakeCurrent();
  if (!api_.pin(memory.get(), bytes, kPortable).ok()) return memory;
  return {memory.get(), [context = shared_from_this(), memory](void* pinned) {
            const auto unpinning = context->MakeCurrent();
            context->api().unpin(pinned).IgnoreError();
          }};
}

}  // namespace gammad::driver_api
