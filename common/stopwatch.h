#ifndef GAMMAD_COMMON_STOPWATCH_H_
#define GAMMAD_COMMON_STOPWATCH_H_

#include <chrono>

#include "absl/time/time.h"

namespace gammad {

// Time since its construction, on a clock that is never set.
class Stopwatch {
 public:
  absl::Duration Elapsed() const {
    return absl::FromChrono(std::chrono::steady_clock::now() - start_);
  }

 private:
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

}  // namespace gammad

#endif  // GAMMAD_COMMON_STOPWATCH_H_
