#ifndef GAMMAD_SERVER_POOL_SCHEDULER_H_
#define GAMMAD_SERVER_POOL_SCHEDULER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/backends/device.h"
#include "server/pool/selection.h"
#include "server/pool/task.h"

namespace gammad {

struct DeviceStatus {
  const DeviceInfo* info;
  bool healthy = false;
  std::string reason;  // Why it is not.
  Conversions conversions = Conversions::kSoftware;
};

// Hands slices of tasks to the threads that serve the devices' queues, and
// knows which devices are healthy. It has no thread of its own. Thread-safe.
class Scheduler {
 public:
  // Devices start out quarantined. They must outlive the scheduler.
  explicit Scheduler(const Devices& devices);

  void MarkHealthy(size_t device, Conversions conversions);
  void Quarantine(size_t device, const absl::Status& cause);
  std::vector<DeviceStatus> Statuses() const;

  // An error unless each name in the selection has a healthy device.
  absl::Status Check(const Selection& selection) const;

  // Runs slices on the calling thread, until the device is quarantined or the
  // scheduler stops.
  void Serve(size_t device, Queue& queue);

  void Submit(std::shared_ptr<Task> task, Range range, Selection selection);

  // Asks waiting tasks for slices again.
  void Wake();

  // Ends a task, if it has not ended, once its running slices have.
  void Cancel(const Task* task, absl::Status why);

  // Cancels every task and lets Serve return.
  void Stop();

 private:
  struct Entry {
    std::shared_ptr<Task> task;
    Selection selection;
    std::map<uint64_t, uint64_t> todo;  // Counts by offset.
    int running = 0;
    absl::Status status;
  };
  using Entries = std::list<Entry>;

  struct Assignment {
    Entries::iterator entry;
    Range slice;
  };

  struct Worker {
    size_t device;
    QueueLimits limits;
    std::optional<Assignment> assignment;
    absl::CondVar assigned;
  };

  class Transaction;

  bool AnyHealthyGpu() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool CanServe(const Selection& selection) const
      ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  void QuarantineLocked(size_t device, const absl::Status& cause)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Assignment> Pick(const Worker& worker)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Dispatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entries TakeEnded() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Assignment> Await(Worker& worker);

  const Devices& devices_;
  mutable absl::Mutex mutex_;
  std::vector<DeviceStatus> statuses_ ABSL_GUARDED_BY(mutex_);
  // Whoever has waited longest comes first, in both.
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  std::list<Worker*> idle_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_SCHEDULER_H_
