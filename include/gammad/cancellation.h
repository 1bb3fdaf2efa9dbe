#ifndef GAMMAD_INCLUDE_GAMMAD_CANCELLATION_H_
#define GAMMAD_INCLUDE_GAMMAD_CANCELLATION_H_

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/time/time.h"

namespace gammad {

// Lets one thread end the calls of others, even while they wait for a daemon:
// see Client::With. Thread-safe.
class Cancellation {
 public:
  // For good.
  void Cancel();

  // Returns early, and true, once Cancel has been called.
  bool Sleep(absl::Duration time = absl::ZeroDuration()) const;

  // Has Cancel call the function, if that still exists. Calls it now if too
  // late.
  void Watch(const std::shared_ptr<const std::function<void()>>& function);

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  bool cancelled_ = false;
  std::vector<std::weak_ptr<const std::function<void()>>> watchers_;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_CANCELLATION_H_
