#include "server/pool/scheduler.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/suspect_period.h"
#include "engine/checks/good_checks.h"
#include "engine/checks/spot_check.h"

namespace gammad {
namespace {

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

  ~Transaction() ABSL_UNLOCK_FUNCTION() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    const Entries ended = scheduler_->TakeEnded();
    scheduler_->Dispatch();
    const bool new_fault = std::exchange(scheduler_->new_fault_, false);
    scheduler_->mutex_.Unlock();
    if (new_fault) scheduler_->faults_.Announce();
    for (const Entry& entry : ended) entry.task->End(entry.status);
  }

  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

 private:
  Scheduler* scheduler_;
};

void Scheduler::MarkHealthy(size_t device, Conversions conversions) {
  const Transaction transaction(this);
  health_.MarkHealthy(device, conversions);
  for (Entry& entry : entries_) entry.pace = {};
}

void Scheduler::Quarantine(size_t device, const absl::Status& cause) {
  const Transaction transaction(this);
  // A device that was lost or hung may have gone wrong before that.
  const DeviceStatus& status = health_.statuses()[device];
  if (absl::IsDataLoss(cause) && status.tested && !status.faulty)
    return Blame(device, cause);
  Expel(device, cause);
}

void Scheduler::Blame(size_t device, const absl::Status& cause) {
  const DeviceStatus& status = health_.statuses()[device];
  // Its other queues find the same fault.
  if (status.faulty) return;
  const absl::Time now = DaemonTime();
  const absl::Time from =
      std::max(status.tested.value_or(now), now - SuspectFor(cause));
  faults_.Add({status.info->id, from, now});
  new_fault_ = true;
  health_.MarkFaulty(device);
  const std::string reason =
      absl::StrCat(cause.message(), "; ", SuspectPeriod(from, now));
  for (Entry& entry : entries_) {
    if (entry.makers.contains(device))
      entry.status = Tainted(status.info->id, reason);
  }
  Expel(device, absl::DataLossError(reason));
}

void Scheduler::Expel(size_t device, const absl::Status& cause) {
  health_.Quarantine(device, cause);
  for (Worker* worker : idle_) {
    if (worker->device == device) worker->assigned.Signal();
  }
  for (Entry& entry : entries_) {
    entry.status.Update(health_.CheckAny(entry.selection));
    entry.pace = {};
  }
}

std::vector<DeviceStatus> Scheduler::Statuses() const {
  const absl::MutexLock lock(&mutex_);
  return health_.statuses();
}

absl::Status Scheduler::CheckAny(const Selection& selection) const {
  const absl::MutexLock lock(&mutex_);
  return health_.CheckAny(selection);
}

absl::Status Scheduler::CheckEach(const Selection& selection) const {
  const absl::MutexLock lock(&mutex_);
  return health_.CheckEach(selection);
}

std::vector<const DeviceInfo*> Scheduler::Serving(
    const Selection& selection) const {
  const absl::MutexLock lock(&mutex_);
  std::vector<const DeviceInfo*> serving;
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (health_.MayServe(i, selection)) serving.push_back(&devices_[i]->info());
  }
  return serving;
}

void Scheduler::Submit(std::shared_ptr<Task> task, Range range,
                       Selection selection, Tenant& tenant,
                       std::shared_ptr<Meter> meter) {
  Worker* borrowed = nullptr;
  std::optional<Assignment> assignment;
  {
    const Transaction transaction(this);
    Entry& entry = entries_.emplace_back();
    entry.status = stopped_ ? Stopping() : health_.CheckAny(selection);
    if (range.count != 0) entry.todo[range.offset] = range.count;
    entry.task = std::move(task);
    entry.selection = std::move(selection);
    entry.tenant = &tenant;
    entry.meter = meter ? std::move(meter) : std::make_shared<Meter>();
    if (range.count <= kBlockSize && entry.task->MakesSamples())
      borrowed = BorrowIdleCpu(assignment);
  }
  // A failure has quarantined the device, and its own threads report that.
  if (borrowed != nullptr) Execute(*borrowed, *assignment).IgnoreError();
}

Scheduler::Worker* Scheduler::BorrowIdleCpu(
    std::optional<Assignment>& assignment) {
  const auto idle = std::ranges::find_if(idle_, [this](const Worker* worker) {
    return !devices_[worker->device]->info().is_gpu();
  });
  if (idle == idle_.end()) return nullptr;
  Worker* const worker = *idle;
  assignment = Pick(*worker);
  if (!assignment) return nullptr;
  idle_.erase(idle);
  worker->lent = true;
  return worker;
}

void Scheduler::Wake() { const Transaction transaction(this); }

Scheduler::Entry* Scheduler::Find(const Task* task) {
  const auto entry = std::ranges::find(
      entries_, task, [](const Entry& each) { return each.task.get(); });
  return entry == entries_.end() ? nullptr : &*entry;
}

void Scheduler::Truncate(const Task* task, uint64_t end) {
  const Transaction transaction(this);
  if (Entry* entry = Find(task)) {
    entry->todo.erase(entry->todo.lower_bound(end), entry->todo.end());
    for (auto& [offset, count] : entry->todo)
      count = std::min(count, end - offset);
  }
}

void Scheduler::Cancel(const Task* task, absl::Status why) {
  const Transaction transaction(this);
  if (Entry* entry = Find(task)) entry->status.Update(std::move(why));
}

void Scheduler::Stop() {
  const Transaction transaction(this);
  stopped_ = true;
  for (Entry& entry : entries_) entry.status.Update(Stopping());
  for (Worker* worker : idle_) worker->assigned.Signal();
}

std::optional<Scheduler::Assignment> Scheduler::Pick(Worker& worker) {
  Entry* best = nullptr;
  std::pair<double, double> best_position;
  uint64_t count = 0;
  for (Entry& entry : entries_) {
    const std::pair position(tenants_.Position(entry.tenant->service),
                             entry.tenant->tasks.Position(entry.service));
    if ((best != nullptr && position >= best_position) || !entry.status.ok())
      continue;
    if (entry.paused.contains(&worker) &&
        health_.statuses()[worker.device].healthy) {
      best = &entry;
      best_position = position;
      continue;
    }
    if (entry.todo.empty() ||
        entry.running + entry.paused.size() >= entry.task->MostAtOnce() ||
        !health_.MayServe(worker.device, entry.selection) ||
        entry.pace.Rests(worker.device)) {
      continue;
    }
    const auto [offset, left] = *entry.todo.begin();
    if (const uint64_t cut = entry.task->Cut({offset, left}, worker.limits);
        cut != 0) {
      best = &entry;
      best_position = position;
      count = cut;
    }
  }
  if (best == nullptr) {
    worker.has_paused = false;
    return std::nullopt;
  }

  Assignment assignment = {best, {}, best->slice_seconds};
  if (auto paused = best->paused.extract(&worker)) {
    assignment.slice = paused.mapped().slice;
    assignment.turns = std::move(paused.mapped().turns);
  } else {
    const auto [offset, left] = *best->todo.begin();
    best->todo.erase(best->todo.begin());
    if (count < left) best->todo[offset + count] = left - count;
    assignment.slice = {offset, count};
  }
  if (!std::exchange(best->started, true)) {
    const double wait = absl::ToDoubleSeconds(best->age.Elapsed());
    best->tenant->queue_seconds += wait;
    if (best->meter->wait_seconds < 0) best->meter->wait_seconds = wait;
  }
  ++best->running;
  tenants_.Serve(best->tenant->service, best->slice_seconds);
  best->tenant->tasks.Serve(best->service, best->slice_seconds);
  return assignment;
}

void Scheduler::Dispatch() {
  // What one of a device's workers cannot take, the others cannot either.
  std::vector<bool> exhausted(devices_.size());
  for (auto next = idle_.begin(); next != idle_.end();) {
    Worker& worker = **next;
    if (!exhausted[worker.device] || worker.has_paused)
      worker.assignment = Pick(worker);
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
    if (entry->running == 0 &&
        (!entry->status.ok() || (entry->todo.empty() && entry->paused.empty() &&
                                 entry->task->Settled()))) {
      ended.splice(ended.end(), entries_, entry);
    }
  }
  return ended;
}

bool Scheduler::Await(Worker& worker, std::optional<Assignment>& assignment) {
  const absl::MutexLock lock(&mutex_);
  if (assignment || worker.turn == 0) {
    worker.turn = ++turns_;
    idle_.push_back(&worker);
  } else {
    const auto later = [&](const Worker* other) {
      return other->turn > worker.turn;
    };
    idle_.insert(std::ranges::find_if(idle_, later), &worker);
  }
  Dispatch();
  bool due = false;
  while (!worker.assignment && !due &&
         (worker.lent ||
          (!stopped_ && health_.statuses()[worker.device].healthy))) {
    if (worker.unchecked) {
      due = worker.assigned.WaitWithTimeout(&mutex_, SpotChecks::kInterval);
    } else {
      worker.assigned.Wait(&mutex_);
    }
  }
  idle_.remove(&worker);
  assignment = std::exchange(worker.assignment, std::nullopt);
  return assignment || due;
}

absl::Status Scheduler::Recheck(Worker& worker) {
  const absl::StatusOr<bool> more = worker.queue.Recheck();
  worker.unchecked.reset();
  if (more.value_or(false)) worker.unchecked.emplace();
  const Transaction transaction(this);
  health_.RecordSlice(worker.device, 0, {}, worker.queue.TakeCounters());
  if (!more.ok()) Fail(worker.device, more.status());
  return more.status();
}

void Scheduler::Complete(size_t device, const Assignment& assignment, bool over,
                         absl::Duration time, const QueueCounters& counters) {
  Entry& entry = *assignment.entry;
  const bool first = entry.makers.empty();
  entry.makers.insert(device);
  // The device's other queue was found out while this slice ran.
  if (const DeviceStatus& status = health_.statuses()[device]; status.faulty)
    entry.status = Tainted(status.info->id, status.reason);
  // A hiccup of the device is not the task's doing.
  entry.slice_seconds = std::min(absl::ToDoubleSeconds(time), 0.1);
  entry.service += entry.slice_seconds - assignment.estimate;
  entry.tenant->service += entry.slice_seconds - assignment.estimate;
  if (first)
    entry.tenant->tasks.ServedNewcomer(entry.slice_seconds, entries_.size());
  // A device that has just been taken out must not set the pace.
  if (over && entry.task->DeliversAsItGoes() &&
      health_.MayServe(device, entry.selection))
    entry.pace.Record(device, assignment.slice.count, time);
  const uint64_t samples =
      over && entry.task->MakesSamples() ? assignment.slice.count : 0;
  entry.tenant->samples += samples;
  entry.tenant->device_seconds += absl::ToDoubleSeconds(time);
  entry.meter->samples += samples;
  entry.meter->device_seconds += absl::ToDoubleSeconds(time);
  health_.RecordSlice(device, samples, time, counters);
}

void Scheduler::Fail(size_t device, const absl::Status& cause) {
  if (absl::IsDataLoss(cause)) return Blame(device, cause);
  if (health_.statuses()[device].healthy) Expel(device, cause);
}

absl::Status Scheduler::Execute(Worker& worker, Assignment& assignment) {
  const Stopwatch running;
  Task& task = *assignment.entry->task;
  Device& device = *devices_[worker.device];
  absl::Status status;
  bool over = true;
  bool takes_turns = false;
  try {
    // Unless it goes on, its memory is freed before the lock is taken.
    Turns turns = assignment.turns
                      ? std::exchange(assignment.turns, nullptr)
                      : task.Begin(assignment.slice, device, worker.queue);
    takes_turns = turns != nullptr;
    if (takes_turns) {
      const absl::StatusOr<bool> turn = turns();
      status = turn.status();
      over = turn.value_or(true);
      if (!over) assignment.turns = std::move(turns);
    } else {
      status = task.Run(assignment.slice, device, worker.queue);
    }
  } catch (const std::bad_alloc&) {
    // The task may be half changed, so the slice cannot run again.
    status = OutOfMemory();
    Cancel(assignment.entry->task.get(), status);
  }
  const absl::Duration time = running.Elapsed();

  const Transaction transaction(this);
  --assignment.entry->running;
  if (status.ok()) {
    // A module's first use is no measure of the task, or of the device's pace.
    const QueueCounters counters = worker.queue.TakeCounters();
    Complete(worker.device, assignment, over, time - counters.first_use_time,
             counters);
    if (!over) {
      assignment.entry->paused[&worker] = {
          assignment.slice, std::exchange(assignment.turns, nullptr)};
      worker.has_paused = true;
    }
  } else if (absl::IsResourceExhausted(status) &&
             (takes_turns || !device.info().is_gpu())) {
    // The device is not at fault, and can serve calls that need less.
    assignment.entry->status.Update(std::exchange(status, absl::OkStatus()));
  } else {
    assignment.entry->todo[assignment.slice.offset] = assignment.slice.count;
    Fail(worker.device, status);
  }
  if (std::exchange(worker.lent, false)) {
    worker.turn = ++turns_;
    idle_.push_back(&worker);
    if (stopped_ || !health_.statuses()[worker.device].healthy)
      worker.assigned.Signal();
  }
  return status;
}

absl::Status Scheduler::Serve(size_t device, Queue& queue) {
  Worker worker = {device, queue, queue.limits(), false, std::nullopt, {}};
  absl::Status status = ServeAs(worker);
  // Other queues begin its slices again.
  const Transaction transaction(this);
  for (Entry& entry : entries_) {
    if (const auto paused = entry.paused.extract(&worker))
      entry.todo[paused.mapped().slice.offset] = paused.mapped().slice.count;
  }
  return status;
}

absl::Status Scheduler::ServeAs(Worker& worker) {
  const bool is_gpu = devices_[worker.device]->info().is_gpu();
  for (std::optional<Assignment> assignment; Await(worker, assignment);) {
    if (assignment) GAMMAD_RETURN_IF_ERROR(Execute(worker, *assignment));
    if (!is_gpu) continue;
    if (!worker.unchecked) worker.unchecked.emplace();
    if (worker.unchecked->Elapsed() >= SpotChecks::kInterval)
      GAMMAD_RETURN_IF_ERROR(Recheck(worker));
  }
  return absl::OkStatus();
}

}  // namespace gammad
