#include "client/daemons/retry.h"

#include <algorithm>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/daemons/channel.h"
#include "common/status_macros.h"

namespace gammad {

// A daemon cancels stalled calls, and those that outlast its grace period. gRPC
// gives a message that is too large the same code as a daemon that is full.
bool Retry::MayPass(const absl::Status& failure) {
  if (absl::IsResourceExhausted(failure))
    return !absl::StrContains(failure.message(), "larger than max");
  // A model that is not found is sent again.
  return absl::IsUnavailable(failure) || absl::IsCancelled(failure) ||
         absl::IsNotFound(failure);
}

// The words differ between gRPC's versions.
bool Retry::IsSilence(const absl::Status& failure) {
  return absl::IsUnavailable(failure) &&
         (absl::StrContains(failure.message(), "keepalive") ||
          absl::StrContains(failure.message(), "ping timeout"));
}

absl::Status Retry::CheckCancelled(absl::Duration wait) const {
  if (cancellation_ == nullptr) absl::SleepFor(wait);
  return cancellation_ && cancellation_->Sleep(wait)
             ? absl::CancelledError("the caller cancelled the call")
             : absl::OkStatus();
}

absl::Status Retry::Pause(const absl::Status& failure, absl::Duration waited) {
  GAMMAD_RETURN_IF_ERROR(CheckCancelled());
  if (!MayPass(failure)) return failure;
  // A try that took longer than these limits was the caller's own pause.
  if (IsSilence(failure)) {
    if (paused_) waited = std::max(waited, paused_->Elapsed());
    failing_ +=
        std::min(waited, Channel::kPingInterval + Channel::kPingTimeout);
  } else if (paused_) {
    failing_ += std::min(paused_->Elapsed(), absl::Seconds(20));
  }
  paused_.emplace();
  if (failing_ >= limit_) {
    return {failure.code(),
            absl::StrCat("gave up after ", absl::FormatDuration(limit_), ": ",
                         failure.message())};
  }
  // The jitter keeps a job's ranks from coming back all at once.
  std::random_device entropy;
  const double jitter = std::uniform_real_distribution<>(0.5, 1)(entropy);
  return CheckCancelled(
      std::clamp(failing_, absl::Milliseconds(10), absl::Seconds(1)) * jitter);
}

}  // namespace gammad
