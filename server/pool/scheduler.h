#ifndef GAMMAD_SERVER_POOL_SCHEDULER_H_
#define GAMMAD_SERVER_POOL_SCHEDULER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"
#include "engine/device.h"
#include "engine/selection.h"
#include "server/pool/device_health.h"
#include "server/pool/fair_share.h"
#include "server/pool/fault_log.h"
#include "server/pool/meter.h"
#include "server/pool/pace.h"
#include "server/pool/task.h"
#include "server/pool/tenant.h"

namespace gammad {

// Hands slices of tasks to the threads that serve the devices' queues: fairly
// between tenants, then between a tenant's tasks. It has no thread of its own.
// Thread-safe.
class Scheduler {
 public:
  // The devices must outlive it.
  explicit Scheduler(const Devices& devices)
      : devices_(devices), health_(devices) {}

  void MarkHealthy(size_t device, Conversions conversions);
  void Quarantine(size_t device, const absl::Status& cause);
  std::vector<DeviceStatus> Statuses() const;
  absl::Status CheckAny(const Selection& selection) const;
  absl::Status CheckEach(const Selection& selection) const;
  // Those of the devices that may serve it now.
  std::vector<const DeviceInfo*> Serving(const Selection& selection) const;
  FaultLog& faults() { return faults_; }

  // Runs slices on the calling thread, until the device is quarantined or the
  // scheduler stops. Returns the queue's own failure, if it had one.
  absl::Status Serve(size_t device, Queue& queue);

  // A block or less for an idle CPU runs on the calling thread, since waking
  // another would take longer than the work.
  void Submit(std::shared_ptr<Task> task, Range range, Selection selection,
              Tenant& tenant, std::shared_ptr<Meter> meter = nullptr);

  // Asks waiting tasks for slices again.
  void Wake();

  // Drops the part of a task's range from `end` on. None of it has been cut.
  void Truncate(const Task* task, uint64_t end);

  // Ends a task, if it has not ended, once its running slices have.
  void Cancel(const Task* task, absl::Status why);

  // Cancels every task and lets Serve return.
  void Stop();

 private:
  struct Worker;

  // A slice between two of its turns.
  struct Paused {
    Range slice;
    Turns turns;
  };

  struct Entry {
    std::shared_ptr<Task> task;
    Selection selection;
    Tenant* tenant = nullptr;
    std::shared_ptr<Meter> meter;
    std::map<uint64_t, uint64_t> todo;  // Counts by offset.
    int running = 0;
    std::map<const Worker*, Paused> paused;
    absl::Status status;
    double service = 0;
    double slice_seconds = 1e-3;  // What the last slice took.
    bool started = false;
    std::set<size_t> makers;  // The devices whose results it has.
    Pace pace;
    Stopwatch age;
  };
  using Entries = std::list<Entry>;

  struct Assignment {
    Entry* entry;
    Range slice;
    double estimate;  // The seconds that were charged for it.
    Turns turns = nullptr;
  };

  struct Worker {
    size_t device;
    Queue& queue;
    QueueLimits limits;
    bool lent;  // To a caller of Submit, who is using its queue.
    std::optional<Assignment> assignment;
    absl::CondVar assigned;
    // Runs while its queue may have launches that no check has followed.
    std::optional<Stopwatch> unchecked = std::nullopt;
    bool has_paused =
        false;          // It may have a slice that only it can go on with.
    uint64_t turn = 0;  // Its place among the idle, which a check leaves it.
  };

  class Transaction;

  Entry* Find(const Task* task) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Expel(size_t device, const absl::Status& cause)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Blame(size_t device, const absl::Status& cause)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Fail(size_t device, const absl::Status& cause)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Complete(size_t device, const Assignment& assignment, bool over,
                absl::Duration time, const QueueCounters& counters)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Assignment> Pick(Worker& worker)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Dispatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entries TakeEnded() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // False once the worker is to stop. True with no assignment if its queue's
  // last launches are due for a check.
  bool Await(Worker& worker, std::optional<Assignment>& assignment);
  absl::Status Recheck(Worker& worker);
  Worker* BorrowIdleCpu(std::optional<Assignment>& assignment)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Execute(Worker& worker, Assignment& assignment);
  absl::Status ServeAs(Worker& worker);

  const Devices& devices_;
  FaultLog faults_;
  mutable absl::Mutex mutex_;
  DeviceHealth health_ ABSL_GUARDED_BY(mutex_);
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  FairClock tenants_ ABSL_GUARDED_BY(mutex_);
  std::list<Worker*> idle_ ABSL_GUARDED_BY(mutex_);  // The longest idle first.
  uint64_t turns_ ABSL_GUARDED_BY(mutex_) = 0;
  bool new_fault_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_SCHEDULER_H_
