#ifndef GAMMAD_SERVER_POOL_FAULT_LOG_H_
#define GAMMAD_SERVER_POOL_FAULT_LOG_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace gammad {

// The clock of replies and faults. It starts at the time of day, and is never
// set.
absl::Time DaemonTime();

// A device gave wrong bits at some time in this period.
struct Fault {
  std::string device;
  absl::Time suspect_from;
  absl::Time found;
};

// The latest faults, and who wants to hear of the next. Thread-safe.
class FaultLog {
 public:
  // It must not block. It may read the log, but not change it or its listeners.
  using Listener = std::function<void()>;

  // Takes over the faults in this file, which exists, and keeps it up to date.
  void KeepIn(const std::string& path);
  bool outlasts_restarts() const;
  absl::Time started() const { return started_; }

  // A fault is in the file at once. Listeners hear of it at the next Announce.
  void Add(Fault fault);
  void Announce();

  std::vector<Fault> List() const;  // Oldest first.

  // Calls the listener now, and after each new fault until it is forgotten.
  void Listen(const void* key, Listener listener);
  void Forget(const void* key);

 private:
  const absl::Time started_ = DaemonTime();
  mutable absl::Mutex mutex_;
  std::string path_ ABSL_GUARDED_BY(mutex_);
  std::vector<Fault> faults_ ABSL_GUARDED_BY(mutex_);
  absl::Mutex listeners_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  std::map<const void*, Listener> listeners_ ABSL_GUARDED_BY(listeners_mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_FAULT_LOG_H_
