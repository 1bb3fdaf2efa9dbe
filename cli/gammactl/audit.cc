#include "stats/audit.h"

#include <cmath>
#include <iostream>
#include <new>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/files/number_file.h"
#include "cli/gammactl/call.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/report.h"
#include "client/exact.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/gamma_spec.h"
#include "nlohmann/json.hpp"
#include "stats/saved_precision.h"

namespace gammad::cli {
namespace {

// A file with no dimensions may hold whole rows, or one component of them. Only
// rows add up to 1, here within what a few digits keep.
bool AreWholeRows(std::span<const double> values, size_t width) {
  if (values.size() % width != 0) return false;
  size_t whole = 0;
  for (auto row = values.begin(); row != values.end();
       row += static_cast<ptrdiff_t>(width))
    whole += std::abs(std::accumulate(row, row + static_cast<ptrdiff_t>(width),
                                      0.0) -
                      1) < 0.005
                 ? 1
                 : 0;
  return whole * width >= values.size() / 10 * 9;
}

// Leaves one component of whole rows.
absl::Status KeepComponent(const Work& work, uint64_t width,
                           std::vector<double>& values) {
  if (width != work.width)
    return absl::InvalidArgumentError(
        absl::StrCat("the file's rows have ", width, " values; they must have ",
                     work.width));
  for (size_t i = 0; i < values.size() / width; ++i)
    values[i] = values[i * width + work.component.value_or(0)];
  values.resize(values.size() / width);
  return absl::OkStatus();
}

// Without --dtype, it also sets the work's dtype to what the file tells.
absl::StatusOr<std::vector<double>> ReadSamples(const Arguments& arguments,
                                                Work& work) {
  Dtype& dtype = work.dtype;
  NumberFileOptions options = {.column = {arguments.column},
                               .most = stats::kMostToAudit};
  // A .bin file of counts holds int64, as `sample` writes it.
  if (arguments.dtype || HasCounts(work)) options.dtype = dtype;
  GAMMAD_ASSIGN_OR_RETURN(const NumberFile file,
                          OpenNumberFile(arguments.input, options));
  if (arguments.column && file.dtype) return NoColumnsFor("--column");
  PrintNotes(file.notes);
  std::vector<double> values;
  try {
    values.resize(file.size);
  } catch (const std::bad_alloc&) {
    return stats::AuditOutOfMemory(file.size);
  }
  GAMMAD_RETURN_IF_ERROR(file.values(0, values));
  if (work.width != 0 && file.dimensions && file.dimensions->size() > 1) {
    GAMMAD_RETURN_IF_ERROR(
        KeepComponent(work, file.dimensions->back(), values));
  } else if (work.width != 0 && AreWholeRows(values, work.width)) {
    GAMMAD_RETURN_IF_ERROR(KeepComponent(work, work.width, values));
  }
  if (arguments.dtype ||
      (HasCounts(work) && file.dtype.value_or(Dtype::kF64) == Dtype::kF64))
    return values;
  dtype = file.dtype ? *file.dtype : stats::DtypeBehindText(values);
  if (!file.dtype && dtype != Dtype::kF64) {
    PrintNotes({absl::StrCat(
        "the digits in ", Quoted(arguments.input), " fit ", NameOf(dtype),
        ", so the values are judged as that; --dtype f64 is stricter")});
  }
  return values;
}

void PrintAuditJson(const stats::AuditReport& report, const Spec& spec) {
  using Json = nlohmann::ordered_json;
  Json json = {
      {"passed", report.verdict == stats::Verdict::kPassed},
      {"verdict", NameOf(report.verdict)},
      {"findings", Json::array()},
      {"count", spec.count},
      {"dtype", std::string(NameOf(spec.dtype))},
      {"saved_with",
       report.saved_with.empty() ? Json() : Json(report.saved_with)},
      {"distinct", report.checks.empty() ? Json() : Json(report.distinct)},
      {"period", report.period ? Json(*report.period) : Json()},
      {"fitted_shape", report.fit ? Json(report.fit->shape) : Json()},
      {"fitted_rate", report.fit ? Json(1 / report.fit->scale) : Json()},
      {"false_alarm_rate", stats::kFalseAlarmRate},
      {"checks", ToJson(report.checks)}};
  for (const auto& [cause, message] : report.findings)
    json["findings"].push_back({{"cause", cause}, {"message", message}});
  std::cout << json.dump(2) << "\n";
}

void PrintAudit(const stats::AuditReport& report, const Work& work) {
  const Spec spec = ToSpec(work);
  std::cout << absl::StrFormat(
      "%s %s values%s, against %s.\n\n", Grouped(spec.count),
      NameOf(spec.dtype),
      report.saved_with.empty() ? "" : " saved with " + report.saved_with,
      work.distribution == kGamma
          ? absl::StrFormat("shape %s and rate %.6g", Shortest(spec.shape),
                            1 / spec.scale)
          : absl::StrCat(InfoOf(work.distribution).name, " with ",
                         ParametersOf(work)));
  for (const stats::Check& check : report.checks) {
    std::cout << absl::StrFormat("%-6s %-18s  p %-8.2g  %s\n",
                                 check.passed ? "ok" : "FAILED", check.name,
                                 check.p_value, check.detail);
  }
  if (!report.checks.empty()) std::cout << "\n";
  for (const stats::Finding& finding : report.findings)
    std::cout << finding.message << "\n";
  if (report.verdict == stats::Verdict::kPassed)
    std::cout << "Passed. " << FalseAlarmNote() << "\n";
}

absl::Status AuditAndPrint(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(Call call, ToSummary(arguments, {.count = 0}));
  Work& work = call.work;
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<double> values,
                          ReadSamples(arguments, work));
  work.count = values.size();
  GAMMAD_ASSIGN_OR_RETURN(const stats::AuditReport report,
                          stats::Audit(values, work));
  arguments.json ? PrintAuditJson(report, ToSpec(work))
                 : PrintAudit(report, work);
  if (report.verdict == stats::Verdict::kTooSmall)
    return absl::InvalidArgumentError("the sample is too small to judge");
  if (report.verdict == stats::Verdict::kTooCoarse)
    return absl::InvalidArgumentError("the values are too coarse to judge");
  if (report.verdict == stats::Verdict::kFailed)
    return absl::DataLossError("the samples failed the audit");
  return absl::OkStatus();
}

}  // namespace

absl::Status RunAudit(const Arguments& arguments) {
  const absl::Status status = AuditAndPrint(arguments);
  // The input is too large for this machine, and no service is at fault.
  return absl::IsResourceExhausted(status)
             ? absl::InvalidArgumentError(status.message())
             : status;
}

}  // namespace gammad::cli
