// Immediate command lists.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/commands.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/scheduler.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/event.h"
#include "tests/drivers/level_zero/exclusive.h"
#include "tests/drivers/level_zero/module.h"

namespace gammad::drivers::level_zero {
namespace {

// What the caller asks to happen before and after a command.
struct Order {
  ze_event_handle_t signal;
  std::span<const ze_event_handle_t> waits;
  bool is_barrier = false;
};

// For one thread at a time. Anything else is a misuse.
class CommandList : public std::enable_shared_from_this<CommandList> {
 public:
  static constexpr char kName[] = "command list";

  CommandList(std::shared_ptr<const Context> context, PhysicalDevice& tile,
              const QueueGroup& group, bool synchronous)
      : context_(std::move(context)),
        tile_(tile),
        group_(group),
        synchronous_(synchronous) {}

  Place place() const { return {context_.get(), tile_}; }
  const QueueGroup& group() const { return group_; }

  // Intel's driver binds memory when it submits a command, and keeps the
  // command if that fails.
  ze_result_t RefuseForLackOfMemory() {
    const Exclusive exclusive(mutex_, kName);
    tile_.Count("refused", 1);
    spoiled_ = true;
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  }

  ze_result_t Append(Command command, const Order& order) {
    const Exclusive exclusive(mutex_, kName);
    if (spoiled_)
      Misuse("this would also submit the command that the list refused");
    command.uses.push_back(shared_from_this());
    std::vector<std::shared_ptr<Task>> after = Predecessors(order, command);
    const std::shared_ptr<Task> task = Completion(order.signal, command);
    Scheduler& scheduler = Scheduler::Instance();
    if (!scheduler.Submit(task, context_->engines.at(tile_.index()),
                          std::move(command), std::move(after))) {
      return ZE_RESULT_ERROR_DEVICE_LOST;
    }
    unfinished_.push_back(task);
    if (order.is_barrier) barrier_ = task;
    if (synchronous_ &&
        scheduler.Wait(*task, absl::InfiniteDuration()) != Task::State::kDone) {
      return ZE_RESULT_ERROR_DEVICE_LOST;
    }
    return ZE_RESULT_SUCCESS;
  }

 private:
  std::shared_ptr<Event> Use(ze_event_handle_t handle, Command& command) const {
    auto event = Events::Instance().Get(handle);
    if (event->pool().context != context_) Misuse("event of another context");
    command.uses.push_back(event);
    return event;
  }

  std::vector<std::shared_ptr<Task>> Predecessors(const Order& order,
                                                  Command& command)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    std::erase_if(unfinished_, [](const auto& task) {
      return task->state() == Task::State::kDone;
    });
    std::vector<std::shared_ptr<Task>> after;
    // The specification lets a barrier with events wait for those alone.
    if (order.is_barrier && order.waits.empty()) after = unfinished_;
    if (barrier_ != nullptr) after.push_back(barrier_);
    for (ze_event_handle_t wait : order.waits) {
      if (wait == order.signal) Misuse("a command waits for its own event");
      after.push_back(Use(wait, command)->task());
    }
    return after;
  }

  std::shared_ptr<Task> Completion(ze_event_handle_t signal,
                                   Command& command) const {
    command.publishes = synchronous_;
    if (signal == nullptr) return std::make_shared<Task>();
    const auto event = Use(signal, command);
    command.publishes |= event->publishes();
    std::shared_ptr<Task> task = event->task();
    if (task->state() != Task::State::kNew) {
      Misuse("event signalled again without a reset");
    }
    return task;
  }

  const std::shared_ptr<const Context> context_;
  PhysicalDevice& tile_;
  const QueueGroup& group_;
  const bool synchronous_;
  absl::Mutex mutex_;
  std::vector<std::shared_ptr<Task>> unfinished_ ABSL_GUARDED_BY(mutex_);
  bool spoiled_ ABSL_GUARDED_BY(mutex_) = false;
  std::shared_ptr<Task> barrier_ ABSL_GUARDED_BY(mutex_);
};

using CommandLists = Registry<ze_command_list_handle_t, CommandList>;

ze_result_t CreateImmediate(ze_context_handle_t context_handle,
                            ze_device_handle_t device,
                            const ze_command_queue_desc_t* desc,
                            ze_command_list_handle_t* handle) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  // Refuses the in-order flag of later versions rather than ignoring it.
  if (desc->flags > ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY) {
    return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  }
  if (desc->ordinal >= std::size(kQueueGroups) ||
      desc->index >= QueuesOf(desc->ordinal)) {
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  const auto context = Contexts::Instance().Get(context_handle);
  if ((kQueueGroups[desc->ordinal].flags &
       ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0)
    context->DeviceOf(device)->physical().Count("compute-list", desc->index);
  *handle = CommandLists::Instance().Add(std::make_shared<CommandList>(
      context, context->DeviceOf(device)->physical(),
      kQueueGroups[desc->ordinal],
      desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS));
  return ZE_RESULT_SUCCESS;
}

ze_result_t Destroy(ze_command_list_handle_t handle) {
  CommandLists::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

void CheckRunsOn(const Module& module, const CommandList& list) {
  if ((list.group().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) ==
      0) {
    Misuse("kernel on a copy-only list");
  }
  const Place place = list.place();
  if (module.context.get() != place.context)
    Misuse("module of another context");
  const auto& tiles = module.device->tiles;
  if (std::find(tiles.begin(), tiles.end(), &place.device) == tiles.end()) {
    Misuse("module of another device");
  }
}

ze_result_t AppendLaunchKernel(ze_command_list_handle_t handle,
                               ze_kernel_handle_t kernel_handle,
                               const ze_group_count_t* groups,
                               ze_event_handle_t signal, uint32_t wait_count,
                               ze_event_handle_t* waits) {
  const auto list = CommandLists::Instance().Get(handle);
  auto kernel = Kernels::Instance().Get(kernel_handle);
  CheckRunsOn(kernel->module(), *list);
  Command command = LaunchCommand(
      list->place(), kernel->Capture({groups->groupCountX, groups->groupCountY,
                                      groups->groupCountZ}));
  command.uses.push_back(std::move(kernel));
  return list->Append(std::move(command), {signal, {waits, wait_count}});
}

ze_result_t AppendMemoryCopy(ze_command_list_handle_t handle, void* to,
                             const void* from, size_t size,
                             ze_event_handle_t signal, uint32_t wait_count,
                             ze_event_handle_t* waits) {
  const auto list = CommandLists::Instance().Get(handle);
  return list->Append(CopyCommand(list->place(), to, from, size),
                      {signal, {waits, wait_count}});
}

ze_result_t AppendMemoryFill(ze_command_list_handle_t handle, void* to,
                             const void* pattern, size_t pattern_size,
                             size_t size, ze_event_handle_t signal,
                             uint32_t wait_count, ze_event_handle_t* waits) {
  const auto list = CommandLists::Instance().Get(handle);
  if (!std::has_single_bit(pattern_size) ||
      pattern_size > list->group().max_fill_pattern) {
    return ZE_RESULT_ERROR_INVALID_SIZE;
  }
  const Faults faults = list->place().device.CurrentFaults();
  if (const auto allocation = FindAllocation(to);
      (faults.full || faults.full_at_submission) && allocation != nullptr &&
      allocation->on_device() && allocation->memory()->exportable()) {
    return list->RefuseForLackOfMemory();
  }
  const auto* const bytes = static_cast<const std::byte*>(pattern);
  return list->Append(
      FillCommand(list->place(), to, {bytes, bytes + pattern_size}, size),
      {signal, {waits, wait_count}});
}

ze_result_t AppendBarrier(ze_command_list_handle_t handle,
                          ze_event_handle_t signal, uint32_t wait_count,
                          ze_event_handle_t* waits) {
  return CommandLists::Instance().Get(handle)->Append(
      {}, {signal, {waits, wait_count}, /*is_barrier=*/true});
}

}  // namespace

void Populate(ze_command_list_dditable_t& table) {
  table.pfnCreateImmediate = CreateImmediate;
  table.pfnDestroy = Destroy;
  table.pfnAppendLaunchKernel = AppendLaunchKernel;
  table.pfnAppendMemoryCopy = AppendMemoryCopy;
  table.pfnAppendMemoryFill = AppendMemoryFill;
  table.pfnAppendBarrier = AppendBarrier;
}

}  // namespace gammad::drivers::level_zero
