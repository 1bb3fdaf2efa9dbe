// The steps of an audit that are the same for every distribution.
#ifndef GAMMAD_STATS_AUDIT_AUDITOR_H_
#define GAMMAD_STATS_AUDIT_AUDITOR_H_

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/exact/exact.h"
#include "stats/audit/audit.h"
#include "stats/checks/saved_precision.h"
#include "stats/interruption.h"

namespace gammad::stats {

// Infinities, six of the values and their order, and up to eleven of the
// distribution.
constexpr size_t kAuditChecks = 18;

bool AllPassed(const std::vector<Check>& checks);

// Those that failed, with their details.
std::string FailuresOf(const std::vector<Check>& checks);

// Adds a finding, and gives true, if any value is `what`. With a width, it
// names the first by its place in rows of so many.
template <typename Predicate>
bool FindAny(std::span<const double> values, uint32_t width, const char* cause,
             const char* what, Predicate is, std::vector<Finding>& findings) {
  InterruptionPoint();
  const auto first = std::ranges::find_if(values, is);
  if (first == values.end()) return false;
  const uint64_t count = std::count_if(first, values.end(), is);
  const uint64_t index = first - values.begin();
  findings.push_back(
      {cause,
       absl::StrCat(Grouped(count), count == 1 ? " value is " : " values are ",
                    what, "; the first is ",
                    width == 0 ? absl::StrCat("at index ", index)
                               : absl::StrCat("component ", index % width,
                                              " of row ", index / width),
                    ".")});
  return true;
}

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

// For rows. In whole rows no value may be negative, and every row must
// add up to 1, or to its trials. Then it judges the work's component, or
// without one each in turn, until one fails.
AuditReport AuditRows(std::span<const double> values, const Work& work,
                      Layout layout);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_AUDIT_AUDITOR_H_
