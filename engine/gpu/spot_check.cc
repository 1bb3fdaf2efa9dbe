#include "engine/gpu/spot_check.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace gammad {

void SpotChecks::Restart() {
  const absl::MutexLock lock(&mutex_);
  kernels_.fill(History());
}

std::optional<uint64_t> SpotChecks::Pick(KernelId id, uint64_t blocks) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&mutex_);
  absl::Time& picked = kernels_[id.index()].picked;
  // A clock that was set back must not suspend the checks.
  if (absl::AbsDuration(now - picked) < interval_) return std::nullopt;
  picked = now;
  return random_() % blocks;
}

absl::Status SpotChecks::Record(KernelId id, bool matched) {
  const absl::MutexLock lock(&mutex_);
  absl::Time& passed = kernels_[id.index()].passed;
  if (matched) {
    passed = absl::Now();
    return absl::OkStatus();
  }
  const auto text = [](absl::Time time) {
    return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
  };
  return absl::DataLossError(
      absl::StrCat("a block of ", NameOf(id.kernel),
                   id.distribution == kGamma
                       ? ""
                       : absl::StrCat(" for ", InfoOf(id.distribution).name),
                   " differs from the CPU's; its results are suspect from ",
                   text(passed), " to ", text(absl::Now())));
}

}  // namespace gammad
