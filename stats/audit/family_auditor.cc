// An audit that needs nothing of a distribution but its exact tails.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernels/exact/edge_search.h"
#include "stats/audit/auditor.h"
#include "stats/checks/count_checks.h"

namespace gammad::stats {
namespace {

class FamilyAuditor : public Auditor {
 public:
  using Auditor::Auditor;

 private:
  // A normal distribution has about 6 standard deviations between these edges.
  Extent ExtentOf(const Work& work) const override {
    const Work exact = Unrounded(work);
    EdgeSearch edges(exact);
    const Real low = edges.Find(Tail::kLower, 0.001, 1e-6);
    const Real high = edges.Find(Tail::kUpper, 0.001, 1e-6);
    return {edges.Find(Tail::kLower, 0.5, 1e-6),
            std::max<Real>((high - low) / 6, HasCounts(work) ? 0.5 : 0),
            "spread"};
  }

  std::vector<Check> CheckShares(std::span<const double> sorted,
                                 const Work& work) const override {
    const CountChecks count_checks(work, precision_);
    const std::vector<uint64_t> counts = count_checks.CountsOf(sorted);
    std::vector<Check> checks = count_checks.Scores(counts);
    std::ranges::move(count_checks.Run(counts), std::back_inserter(checks));
    return checks;
  }

  void ExamineDistribution() override {
    const bool explained = !AllPassed(report_.checks);
    const std::vector<Check> checks = Compare(sorted_, work_);
    std::ranges::copy(checks, std::back_inserter(report_.checks));
    if (AllPassed(checks) || FindImpossible(checks) || FindRateAsScale() ||
        explained || FindCountsOfF32())
      return;
    Find("wrong_distribution",
         absl::StrCat("The values do not fit ", InfoOf(work_.distribution).name,
                      " with these parameters. They fail on ",
                      FailuresOf(checks)));
  }

  // Counts have no check of their ties that would have named this.
  bool FindCountsOfF32() {
    const auto fits = [](double x) { return NearestOf(Dtype::kF32, x) == x; };
    Work narrow = work_;
    narrow.dtype = Dtype::kF32;
    if (!HasCounts(work_) || SizeOf(work_.dtype) != 8 ||
        sorted_.back() <= 0x1p24 || report_.distinct < 16 ||
        !std::ranges::all_of(sorted_, fits) ||
        !AllPassed(Compare(sorted_, narrow)))
      return false;
    Find("too_few_bits",
         "Too few random bits: the counts fit in 24 bits, and pass only as f32 "
         "values. They were probably made in that type");
    return true;
  }
};

}  // namespace

AuditReport AuditFamily(std::span<const double> values, const Work& work,
                        size_t audits) {
  return FamilyAuditor(values, work, audits).Run();
}

}  // namespace gammad::stats
