// Runs commands as late and as far out of order as their dependencies allow.
//
// Nothing runs until the host waits for it or polls it, so the first poll
// always finds a command unfinished. The engine then runs its commands, the
// latest runnable one first, until the awaited one is done, and stops again. A
// missing wait or dependency therefore gives wrong results every time, not by
// chance.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_SCHEDULER_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_SCHEDULER_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "tests/drivers/common/host_writes.h"

namespace gammad::drivers {

enum class Outcome {
  kDone,
  kHung,  // Did nothing. The engine is stuck until a retry gives kDone.
  kLost,  // Did nothing, and the engine is lost.
};

struct Command {
  // Called on the scheduler's thread.
  std::function<Outcome(HostWrites&)> run = [](HostWrites&) {
    return Outcome::kDone;
  };
  // Kept in use until the command is done or dropped.
  std::vector<std::shared_ptr<const void>> uses;
  // Whether the engine's writes to host memory become visible when it is done.
  bool publishes = false;
  // Until then it stays unfinished, and holds up only what depends on it.
  absl::Time not_before = absl::InfinitePast();
};

// One context's share of one device.
class Engine {
 public:
  bool lost() const { return lost_; }

 private:
  friend class Scheduler;

  std::atomic<bool> lost_ = false;
  HostWrites host_writes_;
};

// The completion of a command. It can be depended on before it is submitted.
class Task {
 public:
  enum class State { kNew, kPending, kDone, kDropped };

  State state() const { return state_; }

 private:
  friend class Scheduler;

  // All are written under the scheduler's lock.
  std::atomic<State> state_ = State::kNew;
  bool wanted_ = false;
  bool hung_ = false;
  bool early_ = false;
  uint64_t batch_ = 0;
  std::shared_ptr<Engine> engine_;
  std::vector<std::shared_ptr<Task>> after_;
  Command command_;
};

// Thread-safe. One thread runs the commands of all of a driver's devices.
class Scheduler {
 public:
  static Scheduler& Instance();

  // Makes the new `task` stand for `command`, which will run once the tasks in
  // `after` are done. Drops it and returns false if the engine is lost.
  bool Submit(const std::shared_ptr<Task>& task, std::shared_ptr<Engine> engine,
              Command command, std::vector<std::shared_ptr<Task>> after);

  // Sets a submitted `task` going, and returns its state once it is done or
  // dropped or `timeout` has passed.
  Task::State Wait(Task& task, absl::Duration timeout);

  // Drops the engine's commands, now and from now on.
  void Lose(Engine& engine);

  bool HasWork(const Engine& engine);

 private:
  Scheduler();

  [[noreturn]] void Work();
  void Retry() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RunNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::shared_ptr<Task> Next() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool HasNext() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool MayRun(const Task& task) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  void Want(Task& task) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Drop(Engine& engine) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Finish(Task& task, Task::State state)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  // In the order of submission.
  std::vector<std::shared_ptr<Task>> pending_ ABSL_GUARDED_BY(mutex_);
  const Engine* running_ ABSL_GUARDED_BY(mutex_) = nullptr;
  // A batch ends when the host awaits a task for the first time. Earlier
  // batches go first, so that busy callers cannot starve a waiting one.
  uint64_t batch_ ABSL_GUARDED_BY(mutex_) = 0;
  // When hung or early commands are to be retried.
  absl::Time retry_at_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_SCHEDULER_H_
