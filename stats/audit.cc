#include "stats/audit.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/distribution.h"
#include "client/number_format.h"
#include "common/status_macros.h"
#include "stats/count_checks.h"
#include "stats/extreme_checks.h"
#include "stats/interruption.h"
#include "stats/moment_checks.h"
#include "stats/order_checks.h"
#include "stats/saved_precision.h"
#include "stats/value_checks.h"

namespace gammad::stats {
namespace {

// Infinities, six of the values and their order, and eleven of the
// distribution.
constexpr size_t kAuditChecks = 18;

bool AllPassed(const std::vector<Check>& checks) {
  return std::ranges::all_of(checks, &Check::passed);
}

Real DeviationOf(const Spec& spec) {
  return std::sqrt(Real{spec.shape}) * spec.scale;
}

class Auditor {
 public:
  Auditor(std::span<const double> values, const Spec& spec)
      : values_(values), spec_(spec) {}

  AuditReport Run() && {
    SetInvalidAside();
    if (sorted_.size() >= kFewestToAudit) {
      Sort(sorted_);
      precision_ = SavedPrecision(spec_.dtype, sorted_);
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

 private:
  void Find(const char* cause, const std::string& message) {
    report_.findings.push_back({cause, message + "."});
  }

  Check Record(Check check) {
    Judge({&check, 1}, kAuditChecks);
    report_.checks.push_back(check);
    return check;
  }

  template <typename Predicate>
  bool FindAny(const char* cause, const char* what, Predicate is) {
    InterruptionPoint();
    const auto first = std::ranges::find_if(values_, is);
    if (first == values_.end()) return false;
    const uint64_t count = std::count_if(first, values_.end(), is);
    Find(cause, absl::StrCat(
                    Grouped(count), count == 1 ? " value is " : " values are ",
                    what, "; the first is at index ", first - values_.begin()));
    return true;
  }

  void SetInvalidAside() {
    FindAny("nan", "NaN", [](double x) { return std::isnan(x); });
    FindAny("negative", "negative", [](double x) { return x < 0; });
    // A narrow dtype may overflow by right.
    const auto infinite = [](double x) { return x == HUGE_VAL; };
    const double share = ExpectedShares(spec_, std::array{HUGE_VAL})[1];
    const bool overflows =
        AtLeast(std::ranges::count_if(values_, infinite), values_.size(),
                share) < kFalseAlarmRate / kAuditChecks &&
        FindAny("infinite", "infinite", infinite);
    sorted_.reserve(values_.size());
    for (size_t i = 0; i < values_.size(); ++i) {
      InterruptionPoint(i);
      // Text gives a narrow dtype's values only to some digits.
      const double x = NearestOf(spec_.dtype, values_[i]);
      if (x >= 0 && !(overflows && infinite(x))) sorted_.push_back(x);
    }
    spec_.count = sorted_.size();
  }

  void ExamineSize() {
    const double smallest = FormatOf(spec_.dtype).SmallestNormal();
    const bool decimals = precision_.StepAt(0) > smallest;
    const double normal = ExpectedShares(
        spec_, std::array{precision_.BoundaryNear(smallest), HUGE_VAL})[1];
    if (spec_.count < kFewestToAudit) {
      Find("too_small",
           absl::StrCat("The sample is too small to judge: it has ",
                        spec_.count, " values, and the checks need ",
                        Grouped(kFewestToAudit)));
    } else if (normal * static_cast<double>(spec_.count) < 100) {
      Find("too_small",
           absl::StrCat("The sample is too small to judge: with these "
                        "parameters only ",
                        Percent(normal), " of the values are ",
                        decimals ? "above 0 as they were saved"
                                 : absl::StrCat("normal numbers of ",
                                                NameOf(spec_.dtype)),
                        ", and the checks need 100 such"));
    }
    if (!report_.findings.empty()) report_.verdict = Verdict::kTooSmall;
  }

  // The least difference that the checks can see near the mean. Below twice a
  // sampler's own error, its rounding could stand in for the whole spread.
  Real Resolution(const Spec& spec) const {
    const Real mean = Real{spec.shape} * spec.scale;
    return std::max({2 * WorkingError(spec.dtype) * mean,
                     FormatOf(spec.dtype).Spacing(mean),
                     precision_.StepAt(static_cast<double>(mean))});
  }

  bool TooCoarseFor(const Spec& spec) const {
    return Resolution(spec) > DeviationOf(spec);
  }

  void ExamineCoarseness() {
    if (!TooCoarseFor(spec_)) return;
    report_.verdict = Verdict::kTooCoarse;
    Find("too_coarse",
         absl::StrFormat(
             "The audit cannot judge these values: the distribution's standard "
             "deviation is %.3g, and %s resolve only about %.3g there. Keep "
             "more digits, or use a wider dtype",
             DeviationOf(spec_),
             report_.saved_with.empty()
                 ? absl::StrCat(NameOf(spec_.dtype), " values")
                 : "values saved with " + report_.saved_with,
             Resolution(spec_)));
  }

  // Each of these faults would also fail the later checks, so the first found
  // is the one to name.
  void ExamineRandomness() {
    const Ties ties = CountTies(sorted_);
    report_.distinct = ties.distinct;
    const Period period = CheckPeriod(values_, ties.chance);
    const Check repeats = Record(period.check);
    const Check resolution =
        Record(CheckResolution(spec_.dtype, sorted_, precision_));
    floor_ = Record(CheckFloor(spec_, sorted_, precision_));
    const Check duplicates = Record(CheckDuplicates(
        spec_.dtype,
        floor_.passed ? sorted_
                      : std::span(std::ranges::upper_bound(sorted_, sorted_[0]),
                                  sorted_.end()),
        precision_));
    const Check serial = Record(CheckSerial(RanksOf(values_, sorted_)));
    const std::string census =
        absl::StrCat(Grouped(ties.distinct), " distinct values among ",
                     Grouped(spec_.count));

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
           absl::StrFormat("Too few random bits: %s. That suits about %.0f "
                           "random bits a sample, or a reused random state",
                           duplicates.detail, -std::log2(ties.chance)));
    }
    if (repeats.passed && !serial.passed) {
      Find("correlated",
           absl::StrCat("The values are not independent: there is ",
                        serial.detail,
                        ". They may be sorted, or share random bits"));
    }
    if (!floor_.passed) {
      Find("clamped", absl::StrCat("A point mass at the floor: ", floor_.detail,
                                   ". Small values were probably clamped"));
    }
  }

  // The four moments come first, and the two extremes last.
  std::vector<Check> Compare(std::span<const double> sorted,
                             const CentralMoments& moments, double shape,
                             double scale) const {
    Spec spec = spec_;
    spec.shape = shape;
    spec.scale = scale;
    spec.count = sorted.size();
    std::vector<Check> checks = CheckMoments(spec, moments, precision_);
    std::ranges::move(CountChecks(spec, precision_).RunOnSorted(sorted),
                      std::back_inserter(checks));
    // Those would measure nothing but the sampler's rounding.
    if (TooCoarseFor(spec)) {
      for (Check& check : checks) check = {check.name};
    }
    std::ranges::move(ExtremeChecks(spec, precision_).RunOnSorted(sorted),
                      std::back_inserter(checks));
    Judge(checks, kAuditChecks);
    return checks;
  }

  // A few impossible values also fail the moments and spoil the fit, so they
  // are the cause if the other values pass.
  std::optional<std::string> NameImpossible(
      const std::vector<Check>& checks) const {
    const ExtremeChecks extremes(spec_, precision_);
    const std::span<const double> rest =
        extremes.Trim(sorted_, kFalseAlarmRate / kAuditChecks);
    const size_t count = sorted_.size() - rest.size();
    if (count == 0 || count > sorted_.size() / 100 ||
        !AllPassed(Compare(rest, CentralMoments::Of(rest), spec_.shape,
                           spec_.scale))) {
      return std::nullopt;
    }
    const Check& worst = *std::ranges::min_element(
        checks.end() - 2, checks.end(), {}, &Check::p_value);
    const auto first = std::ranges::find_if(values_, [&](double saved) {
      const double x = NearestOf(spec_.dtype, saved);
      return x >= 0 && x <= sorted_.back() &&
             (x < rest.front() || x > rest.back());
    });
    return absl::StrCat(
        Grouped(count), count == 1 ? " value is" : " values are",
        " impossible for this distribution; the first is at index ",
        first - values_.begin(), ". The ", worst.name, " is ", worst.detail);
  }

  void ExamineDistribution() {
    const bool explained = !AllPassed(report_.checks);
    const Check zeros = Record(CheckZeros(spec_, sorted_, precision_));
    const CentralMoments moments = CentralMoments::Of(sorted_);
    const std::vector<Check> checks =
        Compare(sorted_, moments, spec_.shape, spec_.scale);
    std::ranges::copy(checks, std::back_inserter(report_.checks));
    const std::optional<Fit>& fit = report_.fit =
        floor_.passed ? FitGamma(sorted_, 0, ZeroEdge(spec_.dtype, precision_))
                      : FitGamma(sorted_, sorted_[0], sorted_[0]);

    if (AllPassed(checks)) {
      if (zeros.passed || explained) return;
      Find("zeros", absl::StrCat("The wrong share of zeros: ", zeros.detail,
                                 ". Small values were probably flushed to "
                                 "zero, or drawn again"));
    } else if (const auto impossible = NameImpossible(checks)) {
      Find("impossible_value", *impossible);
    } else if (std::isfinite(1 / spec_.scale) &&
               AllPassed(
                   Compare(sorted_, moments, spec_.shape, 1 / spec_.scale))) {
      Find("rate_as_scale",
           absl::StrFormat("Rate used as scale, or the reverse: the values fit "
                           "scale %.6g (rate %.6g), and not scale %.6g (rate "
                           "%.6g)",
                           1 / spec_.scale, spec_.scale, spec_.scale,
                           1 / spec_.scale));
    } else if (explained && (report_.period || !fit)) {
      return;
    } else if (fit &&
               AllPassed(Compare(sorted_, moments, fit->shape, fit->scale))) {
      Find("wrong_parameters",
           absl::StrFormat("Wrong parameters: the values fit shape %.6g and "
                           "rate %.6g, and not shape %.6g and rate %.6g%s",
                           fit->shape, 1 / fit->scale, spec_.shape,
                           1 / spec_.scale, MomentErrors(checks)));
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
    std::vector<std::string> failures;
    for (const Check& check : checks) {
      if (!check.passed)
        failures.push_back(absl::StrCat(check.name, " (", check.detail, ")"));
    }
    const std::optional<Fit>& fit = report_.fit;
    return absl::StrCat(
        "The values fit no gamma distribution",
        fit ? absl::StrFormat("; the nearest has shape %.6g and rate %.6g",
                              fit->shape, 1 / fit->scale)
            : "",
        ". They fail on ", absl::StrJoin(failures, "; "));
  }

  const std::span<const double> values_;
  Spec spec_;  // Its count is of the valid values.
  std::vector<double> sorted_;
  SavedPrecision precision_;
  Check floor_;
  AuditReport report_;
};

}  // namespace

const char* NameOf(Verdict verdict) {
  constexpr std::array kNames = {"passed", "failed", "too small", "too coarse"};
  return kNames.at(static_cast<size_t>(verdict));
}

absl::Status AuditOutOfMemory(uint64_t count) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("out of memory: an audit of %s values needs about %s MB; "
                      "audit a part of them",
                      Grouped(count), Grouped(count * 17 / 1'000'000 + 1)));
}

absl::StatusOr<AuditReport> Audit(std::span<const double> values,
                                  const Request& request,
                                  const Cancellation* cancellation) {
  GAMMAD_ASSIGN_OR_RETURN(const Spec spec, Resolve(request));
  if (values.size() > kMostToAudit) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there are ", Grouped(values.size()),
        " values; an audit takes at most ", Grouped(kMostToAudit)));
  }
  const InterruptionScope scope(cancellation);
  try {
    return Auditor(
               values,
               {.shape = spec.shape, .scale = spec.scale, .dtype = spec.dtype})
        .Run();
  } catch (const std::bad_alloc&) {
    return AuditOutOfMemory(values.size());
  } catch (const Interrupted&) {
    return absl::CancelledError("the audit was cancelled");
  }
}

}  // namespace gammad::stats
