// The CommandStream that Context::NewStream gives.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/stopwatch.h"
#include "engine/gpu/command_stream.h"
#include "engine/level_zero/ze_context.h"

namespace gammad::ze {
namespace {

// Immediate lists only start their commands in order, and two lists not even
// that, so each command waits for the event of the one before it.
class ZeStream final : public CommandStream {
 public:
  ZeStream(std::shared_ptr<Context> context, Conversions conversions,
           uint32_t engine)
      : context_(std::move(context)),
        api_(context_->api()),
        conversions_(conversions),
        compute_{tile().compute_ordinal, engine, {}},
        copy_{tile().copy_ordinal, 0, {}} {}

  absl::StatusOr<Grid> Load(KernelId id) override {
    Owned<ze_kernel_handle_t>& handle = kernels_[id.index()];
    if (handle == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(handle, NewKernel(id));
    }
    const Group group = SpirvGroup(id.kernel);
    return Grid{group, std::max(1U, tile().lanes / group.threads)};
  }

  absl::Status Launch(const CallersQueue& on, KernelId id, uint32_t groups,
                      std::span<const KernelArgument> arguments) override {
    ze_kernel_handle_t handle = kernels_[id.index()].get();
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      // Given the address of a null pointer, Intel's driver refuses it up to
      // 23.17. Up to 25.05, it keeps using the argument's last allocation.
      const auto& [data, size, is_pointer] = arguments[i];
      const bool null = is_pointer && !*static_cast<const void* const*>(data);
      GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api_, zeKernelSetArgumentValue, handle,
                                       i, size, null ? nullptr : data));
    }
    const ze_group_count_t count = {groups, 1, 1};
    if (on)
      return LaunchOn(static_cast<ze_command_list_handle_t>(*on), handle,
                      count);
    return Append(compute_, [&](auto list, auto... events) {
      return GAMMAD_ZE(api_, zeCommandListAppendLaunchKernel, list, handle,
                       &count, events...);
    });
  }

  // From 4 MiB on, Intel's driver splits a copy over several engines. In 25.18,
  // that reads a list without its lock, while another thread may be growing it.
  absl::Status CopyToHost(void* to, const void* from, size_t bytes) override {
    constexpr size_t kPiece = 3 << 20;
    for (size_t done = 0; done < bytes; done += kPiece) {
      GAMMAD_RETURN_IF_ERROR(Append(copy_, [&](auto list, auto... events) {
        return GAMMAD_ZE(api_, zeCommandListAppendMemoryCopy, list,
                         static_cast<std::byte*>(to) + done,
                         static_cast<const std::byte*>(from) + done,
                         std::min(kPiece, bytes - done), events...);
      }));
    }
    return absl::OkStatus();
  }

  absl::Status CopyToDevice(void* to, const void* from, size_t bytes) override {
    return CopyToHost(to, from, bytes);  // The pointers give the direction.
  }

  absl::Status Zero(void* to, size_t bytes) override {
    static constexpr uint8_t kZero = 0;
    return Append(compute_, [&](auto list, auto... events) {
      return GAMMAD_ZE(api_, zeCommandListAppendMemoryFill, list, to, &kZero,
                       sizeof(kZero), bytes, events...);
    });
  }

  absl::StatusOr<bool> Finished() override {
    if (used_ == 0) {
      spoiled_.clear();
      return true;
    }
    const ze_result_t result = api_.zeEventHostSynchronize(
        pooled_.events[used_ - 1].get(), /*timeout=*/0);
    if (result == ZE_RESULT_NOT_READY) {
      // An event of a lost device stays not ready. Asking costs a system call.
      if (unasked_.Elapsed() < absl::Milliseconds(20)) return false;
      const ze_result_t status = api_.zeDeviceGetStatus(tile().device);
      // Older drivers do not say. The loss then shows as a hang.
      if (status == ZE_RESULT_SUCCESS ||
          status == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) {
        unasked_ = {};
        return false;
      }
      return ToStatus("zeDeviceGetStatus", status);
    }
    GAMMAD_RETURN_IF_ERROR(ToStatus("zeEventHostSynchronize", result));
    for (; used_ != 0; --used_) {
      GAMMAD_RETURN_IF_ERROR(
          GAMMAD_ZE(api_, zeEventHostReset, pooled_.events[used_ - 1].get()));
    }
    spoiled_.clear();
    return true;
  }

 private:
  struct Engine {
    uint32_t ordinal;
    uint32_t index;
    Owned<ze_command_list_handle_t> list;  // Made when it is needed.
  };

  const Tile& tile() const { return context_->tile(); }

  // Only barriers keep the order in a list that was not made to keep it.
  absl::Status LaunchOn(ze_command_list_handle_t list,
                        ze_kernel_handle_t kernel,
                        const ze_group_count_t& count) const {
    const auto barrier = [&] {
      return GAMMAD_ZE(api_, zeCommandListAppendBarrier, list, nullptr, 0,
                       nullptr);
    };
    GAMMAD_RETURN_IF_ERROR(barrier());
    GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api_, zeCommandListAppendLaunchKernel,
                                     list, kernel, &count, nullptr, 0,
                                     nullptr));
    return barrier();
  }

  // Calls append(list, event to signal, number of events to await, those
  // events).
  template <typename Function>
  absl::Status Append(Engine& engine, Function append) {
    if (engine.list == nullptr) {
      GAMMAD_ASSIGN_OR_RETURN(engine.list, NewList(engine));
    }
    if (used_ == pooled_.events.size())
      GAMMAD_RETURN_IF_ERROR(context_->AddEvents(pooled_));
    ze_event_handle_t previous =
        used_ == 0 ? nullptr : pooled_.events[used_ - 1].get();
    absl::Status status =
        append(engine.list.get(), pooled_.events[used_].get(),
               used_ == 0 ? 0U : 1U, used_ == 0 ? nullptr : &previous);
    if (status.ok()) {
      ++used_;
    } else {
      // Intel's driver keeps the command, and would submit it with the next.
      spoiled_.push_back(std::move(engine.list));
    }
    return status;
  }

  // Arguments are state of a kernel's handle, so each stream has its own.
  absl::StatusOr<Owned<ze_kernel_handle_t>> NewKernel(KernelId id) {
    GAMMAD_ASSIGN_OR_RETURN(ze_module_handle_t module,
                            context_->GetModule(ModuleOf(id), conversions_));
    auto desc = Tagged<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
    desc.pKernelName = NameOf(id.kernel);
    ze_kernel_handle_t handle = nullptr;
    GAMMAD_RETURN_IF_ERROR(
        GAMMAD_ZE(api_, zeKernelCreate, module, &desc, &handle));
    Owned<ze_kernel_handle_t> owned(handle, {api_.zeKernelDestroy});
    GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api_, zeKernelSetGroupSize, handle,
                                     SpirvGroup(id.kernel).threads, 1, 1));
    return owned;
  }

  absl::StatusOr<Owned<ze_command_list_handle_t>> NewList(
      const Engine& engine) {
    auto desc =
        Tagged<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    desc.ordinal = engine.ordinal;
    desc.index = engine.index;
    desc.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    ze_command_list_handle_t list = nullptr;
    GAMMAD_RETURN_IF_ERROR(GAMMAD_ZE(api_, zeCommandListCreateImmediate,
                                     context_->handle(), tile().device, &desc,
                                     &list));
    return Owned<ze_command_list_handle_t>(list, {api_.zeCommandListDestroy});
  }

  // Destroyed from the bottom up, users before what they use.
  std::shared_ptr<Context> context_;
  const Api& api_;
  const Conversions conversions_;
  std::array<Owned<ze_kernel_handle_t>, KernelId::kCount> kernels_;
  Events pooled_;
  Engine compute_;
  Engine copy_;
  // Lists that refused a command, until those before it have run.
  std::vector<Owned<ze_command_list_handle_t>> spoiled_;
  uint32_t used_ = 0;  // Events of commands that may not have run yet.
  Stopwatch unasked_;  // Since the device last said that it was well.
};

}  // namespace

absl::StatusOr<std::unique_ptr<CommandStream>> Context::NewStream(
    Conversions conversions) {
  return std::make_unique<ZeStream>(shared_from_this(), conversions,
                                    streams_++ % tile_.compute_engines);
}

}  // namespace gammad::ze
