// An audit of samples that are rows.

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "stats/audit/auditor.h"
#include "stats/checks/saved_precision.h"
#include "stats/interruption.h"

namespace gammad::stats {
namespace {

// What each row adds up to.
double TotalOf(const Work& work) {
  return HasCounts(work) ? work.operands[1].scalar : 1;
}

// Those whose sum is further from that than rounding explains.
struct BadRows {
  uint64_t count = 0;
  uint64_t first = 0;
  double sum = 0;  // Of the first.
};

SavedPrecision PrecisionOf(std::span<const double> values, const Work& work) {
  // A stride that shares no factor with the width meets every component.
  size_t stride = values.size() / 65536 + 1;
  while (std::gcd(stride, size_t{work.width}) != 1) ++stride;
  std::vector<double> some;
  for (size_t i = 0; i < values.size(); i += stride) {
    if (values[i] >= 0) some.push_back(NearestOf(work.dtype, values[i]));
  }
  std::ranges::sort(some);
  return {work.dtype, some};
}

BadRows FindBadRows(std::span<const double> values, const Work& work) {
  const SavedPrecision precision = PrecisionOf(values, work);
  const Format format = FormatOf(work.dtype);
  // A sampler divides by a sum of its own. Rows that were made in f32 are left
  // to the checks that name that cause.
  const Real of_sum = HasCounts(work)
                          ? 0
                          : 2 * format.Spacing(1) + WorkingError(Dtype::kF32) +
                                work.width * WorkingStep(work.dtype);
  BadRows bad;
  for (size_t i = 0; i < values.size() / work.width; ++i) {
    if (i % SamplesWorth(1 << 16, work.width) == 0) InterruptionPoint();
    const auto row = values.subspan(i * work.width, work.width);
    const Real sum = std::accumulate(row.begin(), row.end(), 0.0L);
    Real excess = std::abs(sum - TotalOf(work)) - of_sum;
    if (excess <= 0) continue;
    for (const double x : std::isfinite(sum) ? row : row.first(0)) {
      const Real step = format.Spacing(x) + precision.StepAt(x) / 2;
      // No count was rounded where the dtype holds them all.
      if (!HasCounts(work) || format.Spacing(x) > 1) excess -= step;
    }
    if (excess <= 0 || bad.count++ != 0) continue;
    bad.first = i;
    bad.sum = static_cast<double>(sum);
  }
  return bad;
}

std::vector<Finding> ExamineRows(std::span<const double> values,
                                 const Work& work) {
  std::vector<Finding> findings;
  const auto find = [&](const char* cause, const char* what, auto is) {
    FindAny(values, work.width, cause, what, is, findings);
  };
  find("nan", "NaN", [](double x) { return std::isnan(x); });
  find("negative", "negative", [](double x) { return x < 0; });
  find("infinite", "infinite", [](double x) { return x == HUGE_VAL; });
  if (!findings.empty()) return findings;
  const BadRows bad = FindBadRows(values, work);
  if (bad.count == 0) return findings;
  return {{"row_sum",
           absl::StrFormat(
               "%s not add up to %.0f; the first is row %d, whose sum is %.9g.",
               Grouped(bad.count) + (bad.count == 1 ? " row does" : " rows do"),
               TotalOf(work), bad.first, bad.sum)}};
}

// The work of each component, as a row of its concentration and the others'.
class Marginals {
 public:
  explicit Marginals(const Work& work) : work_(work) {
    if (!work.row) return;
    sum_ = std::accumulate(work.row->begin(), work.row->end(), 0.0L);
  }

  Work Of(uint32_t component) const {
    Work one = work_;
    one.component = component;
    // Taking one that outweighs the others from the sum would lose them.
    if (!one.row || one.row->at(component) > sum_ / 2 || sum_ > kLargestF64)
      return Marginal(one);
    const double own = one.row->at(component);
    one.row = std::make_shared<const std::vector<double>>(
        std::vector{own, static_cast<double>(sum_ - own)});
    one.width = 2;
    one.component = 0;
    return one;
  }

 private:
  const Work& work_;
  Real sum_ = 0;
};

// Whether nearly all of these values, taken as rows, add up as they should.
bool AreWholeRows(std::span<const double> values, const Work& work) {
  return values.size() % work.width == 0 &&
         FindBadRows(values, work).count <= values.size() / work.width / 10;
}

}  // namespace

AuditReport AuditRows(std::span<const double> values, const Work& work,
                      Layout layout) {
  const uint32_t first = work.component.value_or(0);
  if (layout == Layout::kList && !AreWholeRows(values, work)) {
    AuditReport report = AuditFamily(values, Marginal(work));
    report.component = first;
    return report;
  }
  const std::vector<Finding> of_rows = ExamineRows(values, work);
  const Marginals marginals(work);
  std::vector<double> column(values.size() / work.width);
  const uint32_t judged =
      work.component || !of_rows.empty() || column.size() < kFewestToAudit
          ? 1
          : work.width;
  std::optional<AuditReport> chosen;
  for (uint32_t component = first; component < first + judged; ++component) {
    for (size_t i = 0; i < column.size(); ++i) {
      InterruptionPoint(i);
      column[i] = values[i * work.width + component];
    }
    AuditReport report = AuditFamily(column, marginals.Of(component), judged);
    report.component = component;
    const bool failed = report.verdict == Verdict::kFailed;
    if (failed && judged > 1) {
      for (Finding& finding : report.findings)
        finding.message =
            absl::StrCat("Component ", component, ": ", finding.message);
    }
    // One that is always 0, or always 1, does not keep the others from passing.
    if (!chosen || failed ||
        (report.verdict == Verdict::kPassed &&
         chosen->verdict != Verdict::kPassed))
      chosen = std::move(report);
    if (failed) break;
  }
  chosen->every_component = !work.component;
  if (!of_rows.empty()) {
    // The component's own faults follow from those.
    chosen->verdict = Verdict::kFailed;
    chosen->findings = of_rows;
  }
  return *std::move(chosen);
}

}  // namespace gammad::stats
