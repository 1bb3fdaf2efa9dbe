// The exit statuses of gammad and gammactl. Scripts depend on them.
#ifndef GAMMAD_COMMON_EXIT_STATUS_H_
#define GAMMAD_COMMON_EXIT_STATUS_H_

#include "absl/status/status.h"

namespace gammad {

constexpr int kExitDone = 0;
constexpr int kExitCheckFailed = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitUnavailable = 3;

inline int ExitStatus(const absl::Status& status) {
  if (status.ok()) return kExitDone;
  if (absl::IsDataLoss(status)) return kExitCheckFailed;
  return absl::IsInvalidArgument(status) ? kExitBadInput : kExitUnavailable;
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_EXIT_STATUS_H_
