#include <functional>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/gammactl/call.h"
#include "cli/gammactl/commands.h"
#include "cli/gammactl/progress.h"
#include "cli/gammactl/report.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "gammad/client.h"

namespace gammad::cli {
namespace {

std::string TextNumber(std::optional<double> x) {
  return x ? Shortest(*x) : "undefined";
}

void Print(const MomentsResult& result, bool json) {
  const Moments& moments = result.moments;
  const auto number = json ? JsonNumber : TextNumber;
  const std::vector<std::pair<std::string, std::string>> fields = {
      {"count", absl::StrCat(moments.count)},
      {"seed", absl::StrCat(result.spec.seed)},
      {"algorithm", absl::StrCat(kAlgorithmVersion)},
      {"mean", number(moments.mean)},
      {"variance", number(moments.variance)},
      {"skewness", number(moments.skewness)},
      {"excess_kurtosis", number(moments.excess_kurtosis)},
      {"min", number(moments.min)},
      {"max", number(moments.max)},
      {"zeros", absl::StrCat(moments.zeros)},
      {"infinities", absl::StrCat(moments.infinities)},
      {"devices", json ? JsonStrings(result.devices)
                       : absl::StrJoin(result.devices, ", ")}};
  if (json) {
    std::cout << JsonObject(fields);
    return;
  }
  for (const auto& [name, value] : fields) {
    std::cout << absl::StrFormat("%-16s %s\n", name, value);
  }
}

}  // namespace

absl::Status RunMoments(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToSummary(arguments));
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(const MomentsResult result, [&] {
    ProgressMeter meter(call.samples.count);
    return FindMoments(DaemonCalls(client, call.samples.devices), call.work,
                       std::ref(meter));
  }());
  Print(result, arguments.json);
  WarnOfZeros(call.work, result.moments.zeros);
  return absl::OkStatus();
}

}  // namespace gammad::cli
