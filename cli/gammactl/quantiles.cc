#include <functional>
#include <iostream>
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

namespace gammad::cli {
namespace {

void PrintQuantilesJson(const QuantilesResult& result) {
  std::cout << JsonObject({{"count", absl::StrCat(result.spec.count)},
                           {"seed", absl::StrCat(result.spec.seed)},
                           {"algorithm", absl::StrCat(kAlgorithmVersion)},
                           {"probabilities", JsonNumbers(result.probabilities)},
                           {"values", JsonNumbers(result.values)},
                           {"shortfalls", JsonNumbers(result.shortfalls)},
                           {"passes", absl::StrCat(result.passes)},
                           {"devices", JsonStrings(result.devices)}});
}

void PrintQuantiles(const QuantilesResult& result) {
  const auto row = [](absl::string_view p, absl::string_view value,
                      absl::string_view shortfall) {
    std::cout << absl::StrFormat("%-12s %-24s %s\n", p, value, shortfall);
  };
  row("PROBABILITY", "QUANTILE", "SHORTFALL");
  for (size_t i = 0; i < result.values.size(); ++i)
    row(Shortest(result.probabilities[i]), Shortest(result.values[i]),
        Shortest(result.shortfalls[i]));
  std::cout << "A shortfall is the mean of the largest count * (1 - "
               "probability) samples.\n"
            << Grouped(result.spec.count) << " samples of seed "
            << result.spec.seed << ", on "
            << absl::StrJoin(result.devices, ", ") << ".\n";
}

}  // namespace

absl::Status RunQuantiles(const Arguments& arguments) {
  GAMMAD_ASSIGN_OR_RETURN(const Call call, ToSummary(arguments));
  GAMMAD_ASSIGN_OR_RETURN(
      const std::vector<double> probabilities,
      ParseReals("--probabilities", arguments.probabilities));
  GAMMAD_ASSIGN_OR_RETURN(const Client client,
                          Client::Connect(arguments.client));
  GAMMAD_ASSIGN_OR_RETURN(const QuantilesResult result, [&] {
    ProgressMeter meter(call.samples.count);
    return FindQuantiles(DaemonCalls(client, call.samples.devices), call.work,
                         probabilities, std::ref(meter));
  }());
  arguments.json ? PrintQuantilesJson(result) : PrintQuantiles(result);
  return absl::OkStatus();
}

}  // namespace gammad::cli
