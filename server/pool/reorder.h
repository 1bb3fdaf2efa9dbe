#ifndef GAMMAD_SERVER_POOL_REORDER_H_
#define GAMMAD_SERVER_POOL_REORDER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/pool/task.h"

namespace gammad {

// Puts the results of slices back in the order of their indices. Thread-safe.
template <typename Result>
class Reorder {
 public:
  explicit Reorder(uint64_t offset) : next_(offset) {}

  // Calls deliver(range, result) for every result whose turn has come, one at a
  // time and with no lock held. Another thread's Add may deliver this one.
  template <typename Deliver>
  void Add(Range slice, Result result, Deliver deliver) {
    const absl::MutexLock lock(&mutex_);
    waiting_.emplace(slice.offset, std::pair(slice, std::move(result)));
    // While one result is being delivered, no other is at next_.
    while (auto turn = waiting_.extract(next_)) {
      const Range range = turn.mapped().first;
      mutex_.Unlock();
      try {
        deliver(range, std::move(turn.mapped().second));
      } catch (...) {
        mutex_.Lock();
        throw;
      }
      mutex_.Lock();
      next_ = range.end();
    }
  }

 private:
  mutable absl::Mutex mutex_;
  uint64_t next_ ABSL_GUARDED_BY(mutex_);
  std::map<uint64_t, std::pair<Range, Result>> waiting_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_REORDER_H_
