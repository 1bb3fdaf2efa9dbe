#include "server/pool/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

absl::Status NoDevice() {
  return absl::FailedPreconditionError(
      "no device of the request is healthy; `gammactl devices` says why");
}

absl::Status Stopping() {
  return absl::UnavailableError("the daemon is stopping");
}

}  // namespace

// Holds the lock for a change, then acts on it: hands out the slices that it
// made possible and, with the lock released, ends the tasks that it finished.
class ABSL_SCOPED_LOCKABLE Scheduler::Transaction {
 public:
  explicit Transaction(Scheduler* scheduler)
      ABSL_EXCLUSIVE_LOCK_FUNCTION(scheduler->mutex_)
      : scheduler_(scheduler) {
    scheduler->mutex_.Lock();
  }

  ~Transaction() ABSL_UNLOCK_FUNCTION() {
    scheduler_->mutex_.AssertHeld();
    const Entries ended = scheduler_->TakeEnded();
    scheduler_->Dispatch();
    scheduler_->mutex_.Unlock();
    for (const Entry& entry : ended) entry.task->End(entry.status);
  }

  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

 private:
  Scheduler* scheduler_;
};

Scheduler::Scheduler(const Devices& devices) : devices_(devices) {
  for (const auto& device : devices) {
    statuses_.push_back({.info = &device->info(), .reason = "not tested yet"});
  }
}

void Scheduler::MarkHealthy(size_t device, Conversions conversions) {
  const Transaction transaction(this);
  statuses_[device] = {statuses_[device].info, true, "", conversions};
}

void Scheduler::Quarantine(size_t device, const absl::Status& cause) {
  const Transaction transaction(this);
  QuarantineLocked(device, cause);
}

void Scheduler::QuarantineLocked(size_t device, const absl::Status& cause) {
  DeviceStatus& status = statuses_[device];
  status.healthy = false;
  status.reason = std::string(cause.message());
  spdlog::warn("{} is quarantined: {}", status.info->id, status.reason);
  for (Worker* worker : idle_) {
    if (worker->device == device) worker->assigned.Signal();
  }
  for (Entry& entry : entries_) {
    if (!CanServe(entry.selection)) entry.status.Update(NoDevice());
  }
}

std::vector<DeviceStatus> Scheduler::Statuses() const {
  const absl::MutexLock lock(&mutex_);
  return statuses_;
}

bool Scheduler::AnyHealthyGpu() const {
  return std::ranges::any_of(statuses_, [](const DeviceStatus& status) {
    return status.healthy && status.info->is_gpu();
  });
}

bool Scheduler::CanServe(const Selection& selection) const {
  const bool any_gpu = AnyHealthyGpu();
  return std::ranges::any_of(statuses_, [&](const DeviceStatus& status) {
    return status.healthy && selection.Admits(*status.info, any_gpu);
  });
}

absl::Status Scheduler::Check(const Selection& selection) const {
  const absl::MutexLock lock(&mutex_);
  for (const std::string& name : selection.names) {
    const DeviceStatus* best = nullptr;
    for (const DeviceStatus& status : statuses_) {
      if (!Selection::Means(name, *status.info)) continue;
      if (best == nullptr || status.healthy) best = &status;
    }
    if (best == nullptr) {
      return absl::FailedPreconditionError(absl::StrCat(
          "devices has ", name, ", but this daemon's devices are: ",
          absl::StrJoin(statuses_, ", ", [](std::string* out, const auto& s) {
            out->append(s.info->id);
          })));
    }
    if (!best->healthy) {
      return absl::FailedPreconditionError(
          absl::StrCat("devices has ", name, ", which has no healthy device: ",
                       best->info->id, " is quarantined: ", best->reason));
    }
  }
  return CanServe(selection) ? absl::OkStatus() : NoDevice();
}

void Scheduler::Submit(std::shared_ptr<Task> task, Range range,
                       Selection selection) {
  const Transaction transaction(this);
  Entry& entry = entries_.emplace_front();
  if (stopped_) entry.status = Stopping();
  if (!CanServe(selection)) entry.status.Update(NoDevice());
  if (range.count != 0) entry.todo[range.offset] = range.count;
  entry.task = std::move(task);
  entry.selection = std::move(selection);
}

void Scheduler::Wake() { const Transaction transaction(this); }

void Scheduler::Cancel(const Task* task, absl::Status why) {
  const Transaction transaction(this);
  const auto entry = std::ranges::find(
      entries_, task, [](const Entry& each) { return each.task.get(); });
  if (entry != entries_.end()) entry->status.Update(std::move(why));
}

void Scheduler::Stop() {
  const Transaction transaction(this);
  stopped_ = true;
  for (Entry& entry : entries_) entry.status.Update(Stopping());
  for (Worker* worker : idle_) worker->assigned.Signal();
}

std::optional<Scheduler::Assignment> Scheduler::Pick(const Worker& worker) {
  const DeviceStatus& device = statuses_[worker.device];
  if (!device.healthy) return std::nullopt;
  const bool any_gpu = AnyHealthyGpu();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (!entry->status.ok() || entry->todo.empty() ||
        !entry->selection.Admits(*device.info, any_gpu)) {
      continue;
    }
    const Range next = {entry->todo.begin()->first,
                        entry->todo.begin()->second};
    const Range slice = {next.offset, entry->task->Cut(next, worker.limits)};
    if (slice.count == 0) continue;
    entry->todo.erase(entry->todo.begin());
    if (slice.count < next.count)
      entry->todo[slice.end()] = next.end() - slice.end();
    ++entry->running;
    entries_.splice(entries_.end(), entries_, entry);
    return Assignment{entry, slice};
  }
  return std::nullopt;
}

void Scheduler::Dispatch() {
  // What one of a device's workers cannot take, the others cannot either.
  std::vector<bool> exhausted(statuses_.size());
  for (auto next = idle_.begin(); next != idle_.end();) {
    Worker& worker = **next;
    if (!exhausted[worker.device]) worker.assignment = Pick(worker);
    if (worker.assignment) {
      worker.assigned.Signal();
      next = idle_.erase(next);
    } else {
      exhausted[worker.device] = true;
      ++next;
    }
  }
}

Scheduler::Entries Scheduler::TakeEnded() {
  Entries ended;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->running == 0 && (entry->todo.empty() || !entry->status.ok())) {
      ended.splice(ended.end(), entries_, entry);
    }
  }
  return ended;
}

std::optional<Scheduler::Assignment> Scheduler::Await(Worker& worker) {
  const absl::MutexLock lock(&mutex_);
  idle_.push_back(&worker);
  Dispatch();
  while (!worker.assignment && !stopped_ && statuses_[worker.device].healthy) {
    worker.assigned.Wait(&mutex_);
  }
  idle_.remove(&worker);
  return std::exchange(worker.assignment, std::nullopt);
}

void Scheduler::Serve(size_t device, Queue& queue) {
  Worker worker = {device, queue.limits(), std::nullopt, {}};
  while (const std::optional<Assignment> assignment = Await(worker)) {
    Entry& entry = *assignment->entry;
    const Range slice = assignment->slice;
    const absl::Status status =
        entry.task->Run(slice, *devices_[device], queue);
    const Transaction transaction(this);
    --entry.running;
    if (!status.ok()) {
      entry.todo[slice.offset] = slice.count;
      if (statuses_[device].healthy) QuarantineLocked(device, status);
      return;
    }
  }
}

}  // namespace gammad
