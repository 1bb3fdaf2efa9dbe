// The engine in a caller's Level Zero context.

#include <bit>

#include "engine/gpu/gpu_device.h"
#include "engine/in_process/borrowed.h"
#include "engine/level_zero/discovery.h"
#include "engine/level_zero/ze_context.h"

namespace gammad {
namespace ze {
namespace {

class BorrowedContext final : public Borrowed {
 public:
  BorrowedContext(DeviceInfo info, const std::shared_ptr<Context>& context)
      : Borrowed(std::move(info), context), own_(*context), api_(own_.api()) {}

  bool CanReach(void*, const void* address) override {
    auto properties = Tagged<ze_memory_allocation_properties_t>(
        ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
    return api_.zeMemGetAllocProperties(own_.handle(), address, &properties,
                                        nullptr) == ZE_RESULT_SUCCESS &&
           properties.type != ZE_MEMORY_TYPE_UNKNOWN;
  }

  bool IsRecording(void* queue) override {
    ze_bool_t immediate = 1;
    if (api_.zeCommandListIsImmediate != nullptr)
      api_.zeCommandListIsImmediate(
          static_cast<ze_command_list_handle_t>(queue), &immediate);
    return immediate == 0;
  }

  // A list that is not immediate, where the loader cannot tell, would never
  // signal, and looks like a hang.
  absl::Status Await(void* queue) override {
    constexpr uint64_t kTenMinutes = 600'000'000'000;
    const absl::MutexLock lock(&mutex_);
    if (events_.events.empty()) GAMMAD_RETURN_IF_ERROR(own_.AddEvents(events_));
    ze_event_handle_t event = events_.events.front().get();
    GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(
        api_, zeCommandListAppendBarrier,
        static_cast<ze_command_list_handle_t>(queue), event, 0, nullptr));
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_ZE(api_, zeEventHostSynchronize, event, kTenMinutes));
    return GAMMAD_ZE(api_, zeEventHostReset, event);
  }

 private:
  const Context& own_;
  const Api& api_;
  absl::Mutex mutex_;
  Events events_ ABSL_GUARDED_BY(mutex_);
};

absl::StatusOr<ContextKey> Identify(const DeviceQueue& queue) {
  if (queue.ze_context == nullptr || queue.ze_device == nullptr ||
      queue.handle == nullptr) {
    return absl::InvalidArgumentError(
        "a Level Zero queue needs a context, a device and a command list");
  }
  return ContextKey(std::bit_cast<uintptr_t>(queue.ze_context),
                    std::bit_cast<uintptr_t>(queue.ze_device));
}

absl::StatusOr<std::unique_ptr<Borrowed>> Borrow(const DeviceQueue& queue) {
  GAMMAD_ASSIGN_OR_RETURN(const Api* api, Api::Get());
  // A process's tiles compile each module once between them.
  static const auto* const kBinaries =
      new std::shared_ptr<BinaryCache>(std::make_shared<BinaryCache>());
  Tile tile = {.api = api,
               .driver = nullptr,
               .device = static_cast<ze_device_handle_t>(queue.ze_device),
               .binaries = *kBinaries};
  DeviceInfo info = GpuInfo("ze", 0);
  info.unusable = std::string(Describe(tile, info).message());
  // Its copies are few and small, and copy engines are reported to hang.
  tile.copy_ordinal = tile.compute_ordinal;
  // Only the caller knows how it has numbered its devices.
  info.id = "ze:" + info.uuid;
  return std::make_unique<BorrowedContext>(
      std::move(info), Context::Borrow(tile, static_cast<ze_context_handle_t>(
                                                 queue.ze_context)));
}

}  // namespace
}  // namespace ze

Borrower LevelZeroBorrower() { return {ze::Identify, ze::Borrow}; }

}  // namespace gammad
