#ifndef GAMMAD_CLIENT_DAEMONS_RETRY_H_
#define GAMMAD_CLIENT_DAEMONS_RETRY_H_

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/stopwatch.h"
#include "gammad/client.h"

namespace gammad {

// Paces the retries of one call. Internal to the library.
class Retry {
 public:
  Retry(const ClientOptions& options,
        std::shared_ptr<Cancellation> cancellation)
      : limit_(options.retry_for), cancellation_(std::move(cancellation)) {}

  // Whether the same call might succeed later.
  static bool MayPass(const absl::Status& failure);

  // Whether the daemon fell silent, as a frozen one or a dead node does.
  static bool IsSilence(const absl::Status& failure);

  // CANCELLED once the caller has cancelled.
  absl::Status CheckCancelled(absl::Duration wait = absl::ZeroDuration()) const;

  // Sleeps and returns OK if another try is worth making, and otherwise the
  // error to report. `waited` is how long the call was blocked before it
  // failed.
  absl::Status Pause(const absl::Status& failure,
                     absl::Duration waited = absl::ZeroDuration());

  // The call has made progress, so its time starts again.
  void Reset() {
    failing_ = absl::ZeroDuration();
    paused_.reset();
  }

 private:
  absl::Duration limit_;
  std::shared_ptr<Cancellation> cancellation_;
  absl::Duration failing_;
  std::optional<Stopwatch> paused_;  // Since the last failure.
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_RETRY_H_
