#include "stats/audit/audit.h"

#include <array>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/cgroup.h"
#include "common/status_macros.h"
#include "kernels/work/work.h"
#include "stats/audit/auditor.h"
#include "stats/interruption.h"

namespace gammad::stats {

constexpr uint64_t kBytesToAudit = 17;  // For each value, with its own 8.

const char* NameOf(Verdict verdict) {
  constexpr std::array kNames = {"passed", "failed", "too small", "too coarse"};
  return kNames.at(static_cast<size_t>(verdict));
}

absl::Status AuditOutOfMemory(uint64_t count) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "out of memory: an audit of %s values needs about %s MB; "
      "audit a part of them",
      Grouped(count), Grouped(count * kBytesToAudit / 1'000'000 + 1)));
}

absl::Status CheckRoomToAudit(uint64_t count) {
  return count > CgroupMemoryLimit() / kBytesToAudit ? AuditOutOfMemory(count)
                                                     : absl::OkStatus();
}

absl::StatusOr<AuditReport> Audit(std::span<const double> values, Work work,
                                  const Cancellation* cancellation,
                                  Layout layout) {
  work.log = false;
  if (values.size() > kMostToAudit) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there are ", Grouped(values.size()),
        " values; an audit takes at most ", Grouped(kMostToAudit)));
  }
  GAMMAD_RETURN_IF_ERROR(CheckRoomToAudit(values.size()));
  const InterruptionScope scope(cancellation);
  try {
    if (work.distribution == kGamma) return AuditGamma(values, work);
    if (work.width == 0) return AuditFamily(values, work);
    return AuditRows(values, work, layout);
  } catch (const std::bad_alloc&) {
    return AuditOutOfMemory(values.size());
  } catch (const Interrupted&) {
    return absl::CancelledError("the audit was cancelled");
  }
}

}  // namespace gammad::stats
