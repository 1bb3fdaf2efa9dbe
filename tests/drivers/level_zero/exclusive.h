// Catches concurrent calls on an object that is for one thread at a time.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EXCLUSIVE_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EXCLUSIVE_H_

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers::level_zero {

// A lock that it is a misuse to have to wait for.
class ABSL_SCOPED_LOCKABLE Exclusive {
 public:
  Exclusive(absl::Mutex& mutex, const char* object)
      ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : mutex_(mutex) {
    if (!mutex.TryLock()) Misuse(object, " used by two threads at once");
  }
  Exclusive(const Exclusive&) = delete;
  Exclusive& operator=(const Exclusive&) = delete;
  ~Exclusive() ABSL_UNLOCK_FUNCTION() { mutex_.Unlock(); }

 private:
  absl::Mutex& mutex_;
};

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_EXCLUSIVE_H_
