// Events and their pools. Both are thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EVENT_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EVENT_H_

#include <level_zero/ze_api.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/registry.h"
#include "tests/drivers/common/scheduler.h"
#include "tests/drivers/level_zero/context.h"

namespace gammad::drivers::level_zero {

struct EventPool {
  static constexpr char kName[] = "event pool";

  std::shared_ptr<const Context> context;
  bool host_visible = false;
  // For each index, whether an event has it.
  std::vector<std::atomic<bool>> taken;
};

using EventPools = Registry<ze_event_pool_handle_t, EventPool>;

class Event {
 public:
  static constexpr char kName[] = "event";

  // `index` is in range. It is a misuse if another event has it.
  Event(std::shared_ptr<EventPool> pool, uint32_t index, bool host_scope)
      : pool_(std::move(pool)), index_(index), host_scope_(host_scope) {
    if (pool_->taken[index].exchange(true)) {
      Misuse("two events share index ", index, " of a pool");
    }
  }
  ~Event() { pool_->taken[index_] = false; }

  const EventPool& pool() const { return *pool_; }

  // Whether the host sees the device's writes once the event is signalled.
  bool publishes() const { return host_scope_ && pool_->host_visible; }

  // The event is signalled when this task is done.
  std::shared_ptr<Task> task() {
    absl::MutexLock lock(&mutex_);
    return task_;
  }

  void Reset() {
    absl::MutexLock lock(&mutex_);
    task_ = std::make_shared<Task>();
  }

 private:
  const std::shared_ptr<EventPool> pool_;
  const uint32_t index_;
  const bool host_scope_;
  absl::Mutex mutex_;
  std::shared_ptr<Task> task_ ABSL_GUARDED_BY(mutex_) =
      std::make_shared<Task>();
};

using Events = Registry<ze_event_handle_t, Event>;

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EVENT_H_
