// The steps of an audit that are the same for every distribution.
#ifndef GAMMAD_STATS_AUDIT_AUDITOR_H_
#define GAMMAD_STATS_AUDIT_AUDITOR_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/exact/exact.h"
#include "stats/audit/audit.h"
#include "stats/checks/saved_precision.h"

namespace gammad::stats {

// Infinities, six of the values and their order, and up to eleven of the
// distribution.
constexpr size_t kAuditChecks = 18;

bool AllPassed(const std::vector<Check>& checks);

// Those that failed, with their details.
std::string FailuresOf(const std::vector<Check>& checks);

class Auditor {
 public:
  // It is one of `audits` that share the false-alarm rate.
  Auditor(std::span<const double> values, Work work, size_t audits = 1)
      : values_(values),
        work_(std::move(work)),
        checks_(kAuditChecks * audits) {}
  virtual ~Auditor() = default;

  AuditReport Run() &&;

 protected:
  // Where the distribution lies, and its standard deviation or something like
  // it.
  struct Extent {
    Real middle;
    Real spread;
    const char* name;  // Of the spread.
  };

  virtual Extent ExtentOf(const Work& work) const = 0;
  // Whether values are heaped on one, and the finding if they are.
  virtual Check CheckHeap() const = 0;
  virtual Finding NameHeap(const Check& heap) const = 0;
  // The checks of the values against this work, but for the extremes.
  virtual std::vector<Check> CheckShares(std::span<const double> sorted,
                                         const Work& work) const = 0;
  virtual void ExamineDistribution() = 0;
  // Finds whether enough of the values can be told from 0.
  virtual void ExamineUnderflow() {}

  void Find(const char* cause, const std::string& message);
  Check Record(Check check);

  // Judged, with the two extremes last.
  std::vector<Check> Compare(std::span<const double> sorted, Work work) const;

  // Each gives its finding, and true, if that explains the failed checks.
  bool FindImpossible(const std::vector<Check>& checks);
  bool FindRateAsScale();

  const std::span<const double> values_;
  Work work_;  // Its count is of the valid values.
  std::vector<double> sorted_;
  SavedPrecision precision_;
  Check heap_;
  AuditReport report_;

 private:
  template <typename Predicate>
  bool FindAny(const char* cause, const char* what, Predicate is);
  void SetInvalidAside();
  void ExamineRandomness();
  void ExamineSize();
  void ExamineCoarseness();
  Real Resolution(Real middle) const;
  bool TooCoarseFor(const Work& work) const;

  const size_t checks_;
};

AuditReport AuditGamma(std::span<const double> values, const Work& work);
AuditReport AuditFamily(std::span<const double> values, const Work& work,
                        size_t audits = 1);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_AUDIT_AUDITOR_H_
