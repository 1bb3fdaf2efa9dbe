// Judges samples from any source, and names the likely cause of a fault.

#ifndef GAMMAD_STATS_AUDIT_AUDIT_H_
#define GAMMAD_STATS_AUDIT_AUDIT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/cancellation.h"
#include "kernels/work/work.h"
#include "stats/audit/fit.h"
#include "stats/checks/check.h"

namespace gammad::stats {

constexpr uint64_t kFewestToAudit = 1000;
constexpr uint64_t kMostToAudit = 1'000'000'000;

enum class Verdict { kPassed, kFailed, kTooSmall, kTooCoarse };
const char* NameOf(Verdict verdict);

struct Finding {
  std::string cause;  // One of the names in docs/verification.md.
  std::string message;
};

struct AuditReport {
  Verdict verdict = Verdict::kPassed;
  std::vector<Finding> findings;
  std::vector<Check> checks;
  uint64_t count = 0;  // Of the values, or of the rows.
  uint64_t distinct = 0;
  std::optional<uint64_t> period;
  std::optional<Fit> fit;
  // As in "5 decimals", if the values were rounded when they were saved.
  std::string saved_with;
  // The middle value of each thousandth of the sample.
  std::vector<double> quantiles;
  // Of Dirichlet's rows, the one that the checks and the quantiles are of. If
  // every component was judged, it is the first to fail, or else to pass.
  std::optional<uint32_t> component;
  bool every_component = false;
};

// What the values are, where the distribution's samples are rows.
enum class Layout {
  kList,  // Whole rows if they add up to 1, and otherwise one component.
  kRows,
};

// Says that an audit of so many values does not fit in the memory at hand.
absl::Status AuditOutOfMemory(uint64_t count);
// That, if it would pass the limit of a job or container.
absl::Status CheckRoomToAudit(uint64_t count);

// Of the work it reads the distribution, its parameters, and the dtype that the
// values were rounded to. It takes 9 bytes for each value, and gives
// RESOURCE_EXHAUSTED without them. A cancellation ends it with CANCELLED.
// Of whole rows it judges the work's component, or without one all of them.
absl::StatusOr<AuditReport> Audit(std::span<const double> values, Work work,
                                  const Cancellation* cancellation = nullptr,
                                  Layout layout = Layout::kList);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_AUDIT_AUDIT_H_
