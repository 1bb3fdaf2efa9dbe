#include "engine/checks/spot_check.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace gammad {

void SpotChecks::Restart() {
  const absl::MutexLock lock(&mutex_);
  picked_ = {};
}

std::optional<uint64_t> SpotChecks::Pick(KernelId id, uint64_t blocks) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&mutex_);
  absl::Time& picked = picked_[id.index()];
  // A clock that was set back must not suspend the checks.
  if (absl::AbsDuration(now - picked) < interval_) return std::nullopt;
  picked = now;
  return random_() % blocks;
}

absl::Status Differs(KernelId id) {
  return absl::DataLossError(
      absl::StrCat("a block of ", NameOf(id.kernel),
                   id.distribution == kGamma
                       ? ""
                       : absl::StrCat(" for ", InfoOf(id.distribution).name),
                   " differs from the CPU's"));
}

}  // namespace gammad
