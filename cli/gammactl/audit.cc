#include "stats/audit/audit.h"

#include <iostream>
#include <new>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/files/number_file.h"
#include "cli/gammactl/call.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/exact/exact.h"
#include "kernels/work/work.h"
#include "nlohmann/json.hpp"
#include "stats/checks/saved_precision.h"
#include "stats/gamma.h"

namespace gammad::cli {
namespace {

struct Input {
  std::vector<double> values;
  stats::Layout layout = stats::Layout::kList;
};

// Without --dtype, it also sets the work's dtype to what the file tells.
absl::StatusOr<Input> ReadSamples(const Arguments& arguments, Work& work) {
  Dtype& dtype = work.dtype;
  NumberFileOptions options = {.column = {arguments.column},
                               .most = stats::kMostToAudit};
  // A .bin file of counts holds int64, as `sample` writes it.
  if (arguments.dtype || HasCounts(work)) options.dtype = dtype;
  GAMMAD_ASSIGN_OR_RETURN(const NumberFile file,
                          OpenNumberFile(arguments.input, options));
  if (arguments.column && file.dtype) return NoColumnsFor("--column");
  PrintNotes(file.notes);
  Input input;
  if (work.width != 0 && file.dimensions && file.dimensions->size() > 1) {
    if (file.dimensions->back() != work.width) {
      return absl::InvalidArgumentError(
          absl::StrCat("the file's rows have ", file.dimensions->back(),
                       " values; they must have ", work.width));
    }
    input.layout = stats::Layout::kRows;
  }
  GAMMAD_RETURN_IF_ERROR(stats::CheckRoomToAudit(file.size));
  try {
    input.values.resize(file.size);
  } catch (const std::bad_alloc&) {
    return stats::AuditOutOfMemory(file.size);
  }
  GAMMAD_RETURN_IF_ERROR(file.values(0, input.values));
  if (arguments.dtype || (HasCounts(work) && file.dtype == Dtype::kF64))
    return input;
  dtype = file.dtype ? *file.dtype : stats::DtypeBehindText(input.values, work);
  if (!file.dtype && SizeOf(dtype) != 8) {
    PrintNotes({absl::StrCat(
        "the digits in ", Quoted(arguments.input), " fit ", NameOf(dtype),
        ", so the values are judged as that; --dtype f64 is stricter")});
  }
  return input;
}

void PrintAuditJson(const stats::AuditReport& report, const Work& work) {
  using Json = nlohmann::ordered_json;
  Json json = {
      {"passed", report.verdict == stats::Verdict::kPassed},
      {"verdict", NameOf(report.verdict)},
      {"findings", Json::array()},
      {"count", work.count},
      {"dtype", std::string(NameOf(work.dtype))},
      {"saved_with",
       report.saved_with.empty() ? Json() : Json(report.saved_with)},
      {"distinct", report.checks.empty() ? Json() : Json(report.distinct)},
      {"period", report.period ? Json(*report.period) : Json()},
      {"fitted_shape", report.fit ? Json(report.fit->shape) : Json()},
      {"fitted_rate", report.fit ? Json(1 / report.fit->scale) : Json()},
      {"false_alarm_rate", stats::kFalseAlarmRate},
      {"checks", ToJson(report.checks)}};
  if (report.component) {
    json["component"] = *report.component;
    json["every_component"] = report.every_component;
  }
  for (const auto& [cause, message] : report.findings)
    json["findings"].push_back({{"cause", cause}, {"message", message}});
  std::cout << json.dump(2) << "\n";
}

void PrintAudit(const stats::AuditReport& report, const Work& work) {
  std::cout << absl::StrFormat(
      "%s %s values%s, against %s.\n\n", Grouped(work.count),
      NameOf(work.dtype),
      report.saved_with.empty() ? "" : " saved with " + report.saved_with,
      work.distribution == kGamma
          ? absl::StrFormat("shape %s and rate %.6g",
                            Shortest(stats::ShapeOf(work)),
                            1 / stats::ScaleOf(work))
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
    std::cout << (report.every_component ? "Passed, for every component. "
                                         : "Passed. ")
              << FalseAlarmNote() << "\n";
}

absl::Status AuditAndPrint(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const DistributionNumber number,
                          DistributionNamed(arguments.distribution));
  // The count is not known yet, and the column is not a parameter file's.
  Arguments of_summary = arguments;
  of_summary.count = "0";
  of_summary.column.reset();
  // A summary needs a component, where an audit can judge them all.
  if (InfoOf(number).has_rows())
    of_summary.component = arguments.component.value_or("0");
  GAMMAD_ASSIGN_OR_RETURN(Call call, ToSummary(of_summary));
  Work& work = call.work;
  if (!arguments.component) work.component.reset();
  GAMMAD_ASSIGN_OR_RETURN(const Input input, ReadSamples(arguments, work));
  GAMMAD_ASSIGN_OR_RETURN(
      const stats::AuditReport report,
      stats::Audit(input.values, work, nullptr, input.layout));
  work.count = report.count;
  work.component = report.component;
  arguments.json ? PrintAuditJson(report, work) : PrintAudit(report, work);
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
