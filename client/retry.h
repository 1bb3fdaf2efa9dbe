#ifndef GAMMAD_CLIENT_RETRY_H_
#define GAMMAD_CLIENT_RETRY_H_

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/client.h"
#include "common/stopwatch.h"

namespace gammad {

// Paces the attempts of one call. Internal to the library.
class Retry {
 public:
  Retry(const ClientOptions& options,
        std::shared_ptr<Cancellation> cancellation)
      : limit_(options.retry_for),
        fallback_(options.fallback),
        cancellation_(std::move(cancellation)) {}

  // Whether the same call might succeed later.
  static bool MayPass(const absl::Status& failure);

  // Whether the work is now to be done in this process.
  bool FallsBack(const absl::Status& failure) const {
    return fallback_ && absl::IsUnavailable(failure);
  }

  // CANCELLED once the caller has cancelled.
  absl::Status CheckCancelled(absl::Duration wait = absl::ZeroDuration()) const;

  // Sleeps and returns OK if another attempt is worth making, and otherwise the
  // error to report.
  absl::Status Pause(const absl::Status& failure);

  // The call has made progress, so its time starts again.
  void Reset() {
    failing_ = absl::ZeroDuration();
    paused_.reset();
  }

 private:
  absl::Duration limit_;
  bool fallback_;
  std::shared_ptr<Cancellation> cancellation_;
  absl::Duration failing_;
  std::optional<Stopwatch> paused_;  // Since the last failure.
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_RETRY_H_
