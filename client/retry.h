#ifndef GAMMAD_CLIENT_RETRY_H_
#define GAMMAD_CLIENT_RETRY_H_

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/stopwatch.h"

namespace gammad {

// Paces the attempts of one call. Internal to the library.
class Retry {
 public:
  explicit Retry(absl::Duration limit) : limit_(limit) {}

  // Sleeps and returns OK if another attempt is worth making, and otherwise the
  // error to report.
  absl::Status Pause(const absl::Status& failure);

  // The call has made progress, so its time starts again.
  void Reset() { *this = Retry(limit_); }

 private:
  absl::Duration limit_;
  absl::Duration failing_;
  std::optional<Stopwatch> paused_;  // Since the last failure.
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_RETRY_H_
