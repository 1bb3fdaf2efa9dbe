#include "tests/drivers/common/scheduler.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/time/clock.h"

namespace gammad::drivers {
namespace {

constexpr absl::Duration kRetryInterval = absl::Milliseconds(20);

}  // namespace

Scheduler& Scheduler::Instance() {
  static auto* const scheduler = new Scheduler;
  return *scheduler;
}

Scheduler::Scheduler() { std::thread(&Scheduler::Work, this).detach(); }

bool Scheduler::Submit(const std::shared_ptr<Task>& task,
                       std::shared_ptr<Engine> engine, Command command,
                       std::vector<std::shared_ptr<Task>> after) {
  absl::MutexLock lock(&mutex_);
  if (engine->lost_) {
    Finish(*task, Task::State::kDropped);
    return false;
  }
  task->state_ = Task::State::kPending;
  task->batch_ = batch_;
  task->engine_ = std::move(engine);
  task->after_ = std::move(after);
  task->command_ = std::move(command);
  pending_.push_back(task);
  if (std::exchange(task->wanted_, false)) Want(*task);
  return true;
}

Task::State Scheduler::Wait(Task& task, absl::Duration timeout) {
  absl::MutexLock lock(&mutex_);
  if (task.state_ == Task::State::kPending && !task.wanted_) {
    ++batch_;
    Want(task);
  }
  if (timeout > absl::ZeroDuration()) {
    const auto finished = [&task] { return task.state_ >= Task::State::kDone; };
    mutex_.AwaitWithTimeout(absl::Condition(&finished), timeout);
  }
  return task.state_;
}

void Scheduler::Lose(Engine& engine) {
  const auto at_rest = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return running_ != &engine;
  };
  absl::MutexLock lock(&mutex_, absl::Condition(&at_rest));
  Drop(engine);
}

bool Scheduler::HasWork(const Engine& engine) {
  absl::MutexLock lock(&mutex_);
  return std::any_of(pending_.begin(), pending_.end(), [&](const auto& task) {
    return task->engine_.get() == &engine;
  });
}

void Scheduler::Work() {
  absl::MutexLock lock(&mutex_);
  while (true) {
    if (mutex_.AwaitWithDeadline(absl::Condition(this, &Scheduler::HasNext),
                                 retry_at_)) {
      RunNext();
    }
    Retry();
  }
}

void Scheduler::Retry() {
  const absl::Time now = absl::Now();
  if (now < retry_at_) return;
  retry_at_ = absl::InfiniteFuture();
  for (const auto& task : pending_) {
    task->hung_ = false;
    task->early_ = now < task->command_.not_before;
    if (task->early_)
      retry_at_ = std::min(retry_at_, task->command_.not_before);
  }
}

void Scheduler::RunNext() {
  const std::shared_ptr<Task> task = Next();
  if (absl::Now() < task->command_.not_before) {
    task->early_ = true;
    retry_at_ = std::min(retry_at_, task->command_.not_before);
    return;
  }
  const std::shared_ptr<Engine> engine = task->engine_;
  running_ = engine.get();
  mutex_.Unlock();
  const Outcome outcome = task->command_.run(engine->host_writes_);
  mutex_.Lock();
  running_ = nullptr;
  switch (outcome) {
    case Outcome::kDone:
      if (task->command_.publishes) engine->host_writes_.Publish();
      std::erase(pending_, task);
      Finish(*task, Task::State::kDone);
      break;
    case Outcome::kHung:
      task->hung_ = true;
      retry_at_ = std::min(retry_at_, absl::Now() + kRetryInterval);
      break;
    case Outcome::kLost:
      Drop(*engine);
      break;
  }
}

std::shared_ptr<Task> Scheduler::Next() const {
  std::shared_ptr<Task> next;
  for (const auto& task : pending_) {
    if (next != nullptr && task->batch_ > next->batch_) break;
    if (MayRun(*task)) next = task;
  }
  return next;
}

bool Scheduler::HasNext() const { return Next() != nullptr; }

bool Scheduler::MayRun(const Task& task) const {
  if (task.early_) return false;
  for (const auto& before : task.after_) {
    if (before->state_ != Task::State::kDone) return false;
  }
  bool awaited = false;
  for (const auto& other : pending_) {
    if (other->engine_ != task.engine_) continue;
    if (other->hung_) return false;
    awaited = awaited || other->wanted_;
  }
  return awaited;
}

void Scheduler::Want(Task& task) {
  for (std::vector<Task*> open = {&task}; !open.empty();) {
    Task& next = *open.back();
    open.pop_back();
    if (std::exchange(next.wanted_, true)) continue;
    for (const auto& before : next.after_) open.push_back(before.get());
  }
}

void Scheduler::Drop(Engine& engine) {
  engine.host_writes_.Discard();
  std::erase_if(pending_,
                [&](const auto& task) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
                  if (task->engine_.get() != &engine) return false;
                  Finish(*task, Task::State::kDropped);
                  return true;
                });
  // Last, because a caller that sees it may free what the commands used.
  engine.lost_ = true;
}

void Scheduler::Finish(Task& task, Task::State state) {
  task.command_ = {};
  task.after_.clear();
  task.engine_.reset();
  task.state_ = state;
}

}  // namespace gammad::drivers
