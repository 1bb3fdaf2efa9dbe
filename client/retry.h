#ifndef GAMMAD_CLIENT_RETRY_H_
#define GAMMAD_CLIENT_RETRY_H_

#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace gammad {

// Paces the attempts of one call. Internal to the library.
class Retry {
 public:
  explicit Retry(absl::Duration limit) : limit_(limit) {}

  // Sleeps and returns OK if another attempt is worth making, and otherwise the
  // error to report.
  absl::Status Pause(const absl::Status& failure);

  // The call has made progress, so its time starts again.
  void Reset() { failing_since_.reset(); }

 private:
  absl::Duration limit_;
  std::optional<std::chrono::steady_clock::time_point> failing_since_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_RETRY_H_
