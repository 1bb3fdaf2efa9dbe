#include "stats/audit/auditor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "kernels/exact/number_format.h"
#include "stats/checks/extreme_checks.h"
#include "stats/checks/order_checks.h"
#include "stats/checks/value_checks.h"
#include "stats/interruption.h"

namespace gammad::stats {

bool AllPassed(const std::vector<Check>& checks) {
  return std::ranges::all_of(checks, &Check::passed);
}

std::string FailuresOf(const std::vector<Check>& checks) {
  std::vector<std::string> failures;
  for (const Check& check : checks) {
    if (!check.passed)
      failures.push_back(absl::StrCat(check.name, " (", check.detail, ")"));
  }
  return absl::StrJoin(failures, "; ");
}

AuditReport Auditor::Run() && {
  report_.count = values_.size();
  SetInvalidAside();
  if (sorted_.size() >= kFewestToAudit) {
    Sort(sorted_);
    precision_ = HasCounts(work_)
                     ? SavedPrecision::OfCounts(work_.dtype, sorted_)
                     : SavedPrecision(work_.dtype, sorted_);
    report_.saved_with = precision_.description();
    for (size_t i = 1; i < 2000; i += 2)
      report_.quantiles.push_back(sorted_[i * sorted_.size() / 2000]);
    ExamineRandomness();
    ExamineDistribution();
  }
  if (report_.findings.empty()) {
    ExamineSize();
  } else {
    report_.verdict = Verdict::kFailed;
  }
  if (report_.findings.empty()) ExamineCoarseness();
  return std::move(report_);
}

void Auditor::Find(const char* cause, const std::string& message) {
  report_.findings.push_back({cause, message + "."});
}

Check Auditor::Record(Check check) {
  Judge({&check, 1}, checks_);
  report_.checks.push_back(check);
  return check;
}

void Auditor::SetInvalidAside() {
  const double least = MayBeNegative(work_) ? -HUGE_VAL : 0;
  const auto fraction = [&](double x) {
    return HasCounts(work_) && std::floor(x) < x;
  };
  const auto find = [&](const char* cause, const char* what, auto is) {
    return FindAny(values_, /*width=*/0, cause, what, is, report_.findings);
  };
  find("nan", "NaN", [](double x) { return std::isnan(x); });
  find("negative", "negative", [&](double x) { return x < least; });
  find("not_whole", "not whole", fraction);
  // A narrow dtype, or a heavy tail, may overflow by right.
  const auto infinite = [&](double x) { return std::isinf(x) && x >= least; };
  const std::vector<double> shares =
      ExpectedShares(work_, std::array{-kLargestF64, HUGE_VAL});
  const bool overflows =
      AtLeast(std::ranges::count_if(values_, infinite), values_.size(),
              shares.front() + shares.back()) < kFalseAlarmRate / checks_ &&
      find("infinite", "infinite", infinite);
  sorted_.reserve(values_.size());
  for (size_t i = 0; i < values_.size(); ++i) {
    InterruptionPoint(i);
    // Text gives a narrow dtype's values only to some digits.
    const double x = NearestOf(work_.dtype, values_[i]);
    if (x >= least && !(overflows && infinite(x))) sorted_.push_back(x);
  }
  work_.count = sorted_.size();
}

void Auditor::ExamineSize() {
  if (work_.count < kFewestToAudit) {
    Find("too_small", absl::StrCat("The sample is too small to judge: it has ",
                                   work_.count, " values, and the checks need ",
                                   Grouped(kFewestToAudit)));
  } else {
    ExamineUnderflow();
  }
  if (!report_.findings.empty()) report_.verdict = Verdict::kTooSmall;
}

// The least difference that the checks can see there. Below twice a sampler's
// own error, its rounding could stand in for the whole spread.
Real Auditor::Resolution(Real middle) const {
  return std::max({2 * WorkingError(work_.dtype) * std::abs(middle),
                   FormatOf(work_.dtype).Spacing(middle),
                   precision_.StepAt(static_cast<double>(middle))});
}

bool Auditor::TooCoarseFor(const Work& work) const {
  const Extent extent = ExtentOf(work);
  return Resolution(extent.middle) > extent.spread;
}

void Auditor::ExamineCoarseness() {
  if (!TooCoarseFor(work_)) return;
  const Extent extent = ExtentOf(work_);
  report_.verdict = Verdict::kTooCoarse;
  Find("too_coarse",
       absl::StrFormat("The audit cannot judge these values: the "
                       "distribution's %s is %.3g, and %s resolve only about "
                       "%.3g there. Keep more digits, or use a wider dtype",
                       extent.name, extent.spread,
                       report_.saved_with.empty()
                           ? absl::StrCat(NameOf(work_.dtype), " values")
                           : "values saved with " + report_.saved_with,
                       Resolution(extent.middle)));
}

// Each of these faults would also fail the later checks, so the first found
// is the one to name.
void Auditor::ExamineRandomness() {
  const Ties ties = CountTies(sorted_);
  report_.distinct = ties.distinct;
  const Period period = CheckPeriod(values_, ties.chance);
  const Check repeats = Record(period.check);
  const Check resolution =
      Record(HasCounts(work_) ? Check{"resolution"}
                              : CheckResolution(work_.dtype, sorted_,
                                                precision_, GridOf(work_)));
  // Gamma's heap is at the floor. Any other may be anywhere, but each count is
  // a point mass by right.
  const bool gamma = work_.distribution == kGamma;
  heap_ =
      Record(gamma              ? CheckFloor(work_, sorted_, precision_)
             : HasCounts(work_) ? Check{"point mass"}
                                : CheckPointMass(work_, sorted_, precision_));
  std::span<const double> rare = WhereTiesAreRare(work_, sorted_);
  if (!heap_.passed)
    rare = {gamma ? std::ranges::upper_bound(rare, sorted_[0]) : rare.end(),
            rare.end()};
  const Check duplicates = Record(CheckDuplicates(work_, rare, precision_));
  const Check serial = Record(CheckSerial(RanksOf(values_, sorted_)));
  const std::string census = absl::StrCat(
      Grouped(ties.distinct), " distinct values among ", Grouped(work_.count));

  if (!repeats.passed) {
    report_.period = period.length;
    Find("repeated_output",
         absl::StrCat("Repeated output, with a period of ",
                      Grouped(period.length), ": ", repeats.detail,
                      ", and there are ", census,
                      ". Threads or calls probably reuse one random state"));
  } else if (!resolution.passed) {
    Find("too_few_bits",
         absl::StrCat("Too few random bits: ", resolution.detail,
                      ". They were probably made in a narrower type"));
  } else if (!duplicates.passed) {
    Find("too_few_bits",
         absl::StrFormat(
             "Too few random bits: %s. That suits about %.0f "
             "random bits a sample, or a reused random state",
             duplicates.detail,
             -std::log2(gamma ? ties.chance : CountTies(rare).chance)));
  }
  if (repeats.passed && !serial.passed) {
    Find(
        "correlated",
        absl::StrCat("The values are not independent: there is ", serial.detail,
                     ". They may be sorted, or share random bits"));
  }
  // A short period makes each of its values a heap, but not one at the floor.
  if (!heap_.passed && gamma) {
    Find("clamped", absl::StrCat("A point mass at the floor: ", heap_.detail,
                                 ". Small values were probably clamped"));
  } else if (!heap_.passed && repeats.passed) {
    Find("point_mass", absl::StrCat("A point mass: ", heap_.detail,
                                    ". Values were probably clamped, or made "
                                    "from ones that had underflowed"));
  }
}

std::vector<Check> Auditor::Compare(std::span<const double> sorted,
                                    Work work) const {
  work.count = sorted.size();
  std::vector<Check> checks = CheckShares(sorted, work);
  // Those would measure nothing but the sampler's rounding.
  if (TooCoarseFor(work)) {
    for (Check& check : checks) check = {check.name};
  }
  std::ranges::move(ExtremeChecks(work, precision_).RunOnSorted(sorted),
                    std::back_inserter(checks));
  Judge(checks, checks_);
  return checks;
}

// A few impossible values also fail the moments and spoil the fit, so they are
// the cause if the other values pass.
bool Auditor::FindImpossible(const std::vector<Check>& checks) {
  const ExtremeChecks extremes(work_, precision_);
  const std::span<const double> rest =
      extremes.Trim(sorted_, kFalseAlarmRate / checks_);
  const size_t count = sorted_.size() - rest.size();
  if (count == 0 || count > sorted_.size() / 100 ||
      !AllPassed(Compare(rest, work_)))
    return false;
  const Check& worst = *std::ranges::min_element(checks.end() - 2, checks.end(),
                                                 {}, &Check::p_value);
  const auto first = std::ranges::find_if(values_, [&](double saved) {
    const double x = NearestOf(work_.dtype, saved);
    return x >= sorted_.front() && x <= sorted_.back() &&
           (x < rest.front() || x > rest.back());
  });
  Find("impossible_value",
       absl::StrCat(Grouped(count), count == 1 ? " value is" : " values are",
                    " impossible for this distribution; the first is at index ",
                    first - values_.begin(), ". The ", worst.name, " is ",
                    worst.detail));
  return true;
}

bool Auditor::FindRateAsScale() {
  const size_t k = OperandNamed(work_.distribution, "rate");
  if (k == InfoOf(work_.distribution).parameters().size()) return false;
  const double scale = work_.operands[k].scalar;
  Work other = work_;
  other.operands[k].scalar = 1 / scale;
  if (!std::isfinite(1 / scale) || !AllPassed(Compare(sorted_, other)))
    return false;
  Find("rate_as_scale",
       absl::StrFormat("Rate used as scale, or the reverse: the values fit "
                       "scale %.6g (rate %.6g), and not scale %.6g (rate %.6g)",
                       1 / scale, scale, scale, 1 / scale));
  return true;
}

}  // namespace gammad::stats
