#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/gammactl/commands.h"
#include "common/text.h"
#include "kernels/distributions/table.h"

namespace gammad::cli {
namespace {

void PrintRow(absl::string_view distribution, absl::string_view parameter,
              absl::string_view otherwise, absl::string_view range,
              absl::string_view meaning) {
  std::cout << absl::StrFormat("%-22s %-9s %-9s %-21s %s\n", distribution,
                               parameter, otherwise, range, meaning);
}

}  // namespace

absl::Status RunDistributions(const Arguments&) {
  PrintRow("DISTRIBUTION", "PARAMETER", "DEFAULT", "RANGE", "MEANING");
  for (const DistributionInfo& info : kDistributions) {
    for (const Parameter& parameter : info.parameters()) {
      PrintRow(info.name, parameter.name,
               parameter.required ? "required" : Shortest(parameter.otherwise),
               parameter.range.text, parameter.meaning);
      if (const auto& [name, meaning] = parameter.reciprocal; name != nullptr)
        PrintRow(info.name, name, absl::StrCat("1 / ", parameter.name),
                 parameter.range.text, meaning);
    }
  }
  return absl::OkStatus();
}

}  // namespace gammad::cli
