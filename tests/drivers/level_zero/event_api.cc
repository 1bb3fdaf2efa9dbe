// Event pools and events.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/level_zero/api.h"
#include "tests/drivers/level_zero/event.h"

namespace gammad::drivers::level_zero {
namespace {

// Intel's driver looks for a lost device only this far into a single wait.
constexpr absl::Duration kLossCheckDelay = absl::Milliseconds(500);

ze_result_t PoolCreate(ze_context_handle_t context,
                       const ze_event_pool_desc_t* desc, uint32_t device_count,
                       ze_device_handle_t* devices,
                       ze_event_pool_handle_t* handle) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  if (desc->count == 0) return ZE_RESULT_ERROR_INVALID_SIZE;
  auto pool = std::make_shared<EventPool>();
  pool->context = Contexts::Instance().Get(context);
  for (ze_device_handle_t device : std::span(devices, device_count)) {
    pool->context->DeviceOf(device);
  }
  pool->host_visible = (desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0;
  pool->taken = std::vector<std::atomic<bool>>(desc->count);
  *handle = EventPools::Instance().Add(std::move(pool));
  return ZE_RESULT_SUCCESS;
}

ze_result_t PoolDestroy(ze_event_pool_handle_t handle) {
  EventPools::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

ze_result_t EventCreate(ze_event_pool_handle_t pool_handle,
                        const ze_event_desc_t* desc,
                        ze_event_handle_t* handle) {
  CheckType(*desc, ZE_STRUCTURE_TYPE_EVENT_DESC);
  auto pool = EventPools::Instance().Get(pool_handle);
  if (desc->index >= pool->taken.size())
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  *handle = Events::Instance().Add(
      std::make_shared<Event>(std::move(pool), desc->index,
                              (desc->signal & ZE_EVENT_SCOPE_FLAG_HOST) != 0));
  return ZE_RESULT_SUCCESS;
}

ze_result_t EventDestroy(ze_event_handle_t handle) {
  Events::Instance().Destroy(handle);
  return ZE_RESULT_SUCCESS;
}

void CheckHostVisible(const Event& event) {
  if (!event.pool().host_visible) {
    Misuse("the host used an event whose pool is not host-visible");
  }
}

ze_result_t HostReset(ze_event_handle_t handle) {
  const auto event = Events::Instance().GetUnused(handle, "reset");
  CheckHostVisible(*event);
  event->Reset();
  return ZE_RESULT_SUCCESS;
}

ze_result_t HostSynchronize(ze_event_handle_t handle, uint64_t nanoseconds) {
  const auto event = Events::Instance().Get(handle);
  CheckHostVisible(*event);
  const absl::Duration timeout = nanoseconds > INT64_MAX
                                     ? absl::InfiniteDuration()
                                     : absl::Nanoseconds(nanoseconds);
  const absl::Time start = absl::Now();
  const Task::State state = Scheduler::Instance().Wait(*event->task(), timeout);
  if (state == Task::State::kDone) return ZE_RESULT_SUCCESS;
  if (state != Task::State::kDropped) return ZE_RESULT_NOT_READY;
  absl::SleepFor(start + std::min(timeout, kLossCheckDelay) - absl::Now());
  return timeout < kLossCheckDelay ? ZE_RESULT_NOT_READY
                                   : ZE_RESULT_ERROR_DEVICE_LOST;
}

ze_result_t QueryStatus(ze_event_handle_t handle) {
  return HostSynchronize(handle, 0);
}

}  // namespace

void Populate(ze_event_pool_dditable_t& table) {
  table.pfnCreate = PoolCreate;
  table.pfnDestroy = PoolDestroy;
}

void Populate(ze_event_dditable_t& table) {
  table.pfnCreate = EventCreate;
  table.pfnDestroy = EventDestroy;
  table.pfnHostReset = HostReset;
  table.pfnHostSynchronize = HostSynchronize;
  table.pfnQueryStatus = QueryStatus;
}

}  // namespace gammad::drivers::level_zero
