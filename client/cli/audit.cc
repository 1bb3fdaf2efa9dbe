#include "client/checks/audit.h"

#include <iostream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/npy.h"
#include "client/cli/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "nlohmann/json.hpp"

namespace gammad::cli {
namespace {

absl::StatusOr<std::vector<double>> ReadSamples(const Arguments& arguments,
                                                Dtype& dtype) {
  GAMMAD_ASSIGN_OR_RETURN(const NpyArray array,
                          NpyArray::Open(arguments.input));
  GAMMAD_RETURN_IF_ERROR(checks::CheckAuditSize(array.size()));
  const bool bits = array.dtype() == Dtype::kBf16;
  if (!arguments.dtype) {
    if (bits) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quoted(arguments.input),
          " holds 16-bit integers; if they are the bits of bf16 values, add "
          "--dtype bf16"));
    }
    dtype = array.dtype();
  }
  std::vector<double> values(array.size());
  array.Read(0, values);
  if (bits && dtype == Dtype::kBf16) {
    for (double& x : values)
      x = std::bit_cast<float>(static_cast<uint32_t>(x) << 16);
  }
  return values;
}

void PrintAuditJson(const checks::AuditReport& report, const Spec& spec) {
  using Json = nlohmann::ordered_json;
  Json json = {
      {"passed", report.verdict == checks::Verdict::kPassed},
      {"verdict", NameOf(report.verdict)},
      {"findings", Json::array()},
      {"count", spec.count},
      {"dtype", std::string(NameOf(spec.dtype))},
      {"distinct", report.checks.empty() ? Json() : Json(report.distinct)},
      {"period", report.period ? Json(*report.period) : Json()},
      {"fitted_shape", report.fit ? Json(report.fit->shape) : Json()},
      {"fitted_rate", report.fit ? Json(1 / report.fit->scale) : Json()},
      {"false_alarm_rate", checks::kFalseAlarmRate},
      {"checks", ToJson(report.checks)}};
  for (const auto& [cause, message] : report.findings)
    json["findings"].push_back({{"cause", cause}, {"message", message}});
  std::cout << json.dump(2) << "\n";
}

void PrintAudit(const checks::AuditReport& report, const Spec& spec) {
  std::cout << absl::StrFormat(
      "%s %s values, against shape %s and rate %.6g.\n\n",
      checks::Grouped(spec.count), NameOf(spec.dtype), Shortest(spec.shape),
      1 / spec.scale);
  for (const checks::Check& check : report.checks) {
    std::cout << absl::StrFormat("%-6s %-18s  p %-8.2g  %s\n",
                                 check.passed ? "ok" : "FAILED", check.name,
                                 check.p_value, check.detail);
  }
  if (!report.checks.empty()) std::cout << "\n";
  for (const checks::Finding& finding : report.findings)
    std::cout << finding.message << "\n";
  if (report.verdict == checks::Verdict::kPassed)
    std::cout << "Passed. " << FalseAlarmNote() << "\n";
}

}  // namespace

absl::Status RunAudit(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(Request request, ToRequest(arguments, 0));
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<double> values,
                          ReadSamples(arguments, request.dtype));
  request.count = values.size();
  GAMMAD_ASSIGN_OR_RETURN(const Spec spec, Resolve(request));
  GAMMAD_ASSIGN_OR_RETURN(const checks::AuditReport report,
                          checks::Audit(values, request));
  arguments.json ? PrintAuditJson(report, spec) : PrintAudit(report, spec);
  if (report.verdict == checks::Verdict::kTooSmall)
    return absl::InvalidArgumentError("the sample is too small to judge");
  if (report.verdict == checks::Verdict::kFailed)
    return absl::DataLossError("the samples failed the audit");
  return absl::OkStatus();
}

}  // namespace gammad::cli
