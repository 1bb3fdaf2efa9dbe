// An audit of gamma, which also has exact moments and a fit of its parameters.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernels/exact/number_format.h"
#include "kernels/work/work.h"
#include "stats/audit/auditor.h"
#include "stats/checks/count_checks.h"
#include "stats/checks/moment_checks.h"
#include "stats/checks/value_checks.h"
#include "stats/gamma.h"

namespace gammad::stats {
namespace {

class GammaAuditor : public Auditor {
 public:
  using Auditor::Auditor;

 private:
  Extent ExtentOf(const Work& work) const override {
    return {Real{ShapeOf(work)} * ScaleOf(work),
            std::sqrt(Real{ShapeOf(work)}) * ScaleOf(work),
            "standard deviation"};
  }

  // The four moments come first.
  std::vector<Check> CheckShares(std::span<const double> sorted,
                                 const Work& work) const override {
    std::vector<Check> checks = CheckMoments(
        work,
        sorted.size() == sorted_.size() ? moments_ : CentralMoments::Of(sorted),
        precision_);
    const CountChecks count_checks(work, precision_);
    const std::vector<uint64_t> counts = count_checks.CountsOf(sorted);
    std::ranges::move(count_checks.Run(counts), std::back_inserter(checks));
    const std::vector<Check> scores = count_checks.Scores(counts);
    checks.insert(checks.end(), scores.end() - 2, scores.end());
    return checks;
  }

  void ExamineUnderflow() override {
    const double smallest = FormatOf(work_.dtype).SmallestNormal();
    const bool decimals = precision_.StepAt(0) > smallest;
    const double normal =
        ShareBetween(work_, precision_.BoundaryNear(smallest), HUGE_VAL);
    if (normal * static_cast<double>(work_.count) >= 100) return;
    Find("too_small",
         absl::StrCat(
             "The sample is too small to judge: with these parameters only ",
             Percent(normal), " of the values are ",
             decimals ? "above 0 as they were saved"
                      : absl::StrCat("normal numbers of ", NameOf(work_.dtype)),
             ", and the checks need 100 such"));
  }

  void ExamineDistribution() override {
    const bool explained = !AllPassed(report_.checks);
    const Check zeros = Record(CheckZeros(work_, sorted_, precision_));
    moments_ = CentralMoments::Of(sorted_);
    const std::vector<Check> checks = Compare(sorted_, work_);
    std::ranges::copy(checks, std::back_inserter(report_.checks));
    const std::optional<Fit>& fit = report_.fit =
        heap_.passed ? FitGamma(sorted_, 0, ZeroEdge(work_.dtype, precision_))
                     : FitGamma(sorted_, sorted_[0], sorted_[0]);

    if (AllPassed(checks)) {
      if (zeros.passed || explained) return;
      Find("zeros",
           absl::StrCat(
               "The wrong share of zeros: ", zeros.detail,
               ". Small values were probably flushed to zero, or drawn again"));
    } else if (FindImpossible(checks) || FindRateAsScale() ||
               (explained && (report_.period || !fit))) {
      return;
    } else if (fit &&
               AllPassed(Compare(
                   sorted_, GammaWork(fit->shape, fit->scale, work_.dtype)))) {
      Find("wrong_parameters",
           absl::StrFormat("Wrong parameters: the values fit shape %.6g and "
                           "rate %.6g, and not shape %.6g and rate %.6g%s",
                           fit->shape, 1 / fit->scale, ShapeOf(work_),
                           1 / ScaleOf(work_), MomentErrors(checks)));
    } else if (!explained) {
      Find("not_gamma", NotGamma(checks));
    }
  }

  static std::string MomentErrors(const std::vector<Check>& checks) {
    if (checks[0].figure == Check().figure) return "";
    return absl::StrFormat(
        ". In standard errors, the mean is off by %s, the variance by %s, and "
        "the third and fourth moments by %s and %s",
        checks[0].figure, checks[1].figure, checks[2].figure, checks[3].figure);
  }

  std::string NotGamma(const std::vector<Check>& checks) const {
    if (report_.distinct == 1)
      return absl::StrFormat("Every value is %.17g", sorted_[0]);
    const std::optional<Fit>& fit = report_.fit;
    return absl::StrCat(
        "The values fit no gamma distribution",
        fit ? absl::StrFormat("; the nearest has shape %.6g and rate %.6g",
                              fit->shape, 1 / fit->scale)
            : "",
        ". They fail on ", FailuresOf(checks));
  }

  CentralMoments moments_;
};

}  // namespace

AuditReport AuditGamma(std::span<const double> values, const Work& work) {
  return GammaAuditor(values, work).Run();
}

}  // namespace gammad::stats
