#include "cli/gammactl/report.h"

#include <array>
#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "common/text.h"
#include "kernels/exact/exact.h"
#include "kernels/work/work.h"
#include "nlohmann/json.hpp"

namespace gammad::cli {

namespace {

// Whether the exact distribution has a mass at 0, which no logarithm would
// keep.
bool HasTrueZeros(Work work) {
  if (work.ArrayCount() != 0 || work.values() != 1) return false;
  work.log = true;
  work.dtype = Dtype::kF64;
  return ExpectedShares(work, std::array{-kLargestF64}).front() > 1e-4;
}

}  // namespace

nlohmann::ordered_json ToJson(const std::vector<stats::Check>& checks) {
  auto json = nlohmann::ordered_json::array();
  for (const stats::Check& check : checks) {
    json.push_back({{"name", check.name},
                    {"passed", check.passed},
                    {"p_value", check.p_value},
                    {"detail", check.detail}});
  }
  return json;
}

std::string FalseAlarmNote() {
  return "A correct sampler fails at most one run in " +
         Grouped(std::llround(1 / stats::kFalseAlarmRate)) + ".";
}

void PrintNotes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes)
    std::cerr << "gammactl: " << note << "\n";
}

void WarnOfZeros(const Work& work, uint64_t zeros) {
  const uint64_t values = work.count * work.values();
  if (InfoOf(work.distribution).has_log() == work.log || HasTrueZeros(work) ||
      zeros == 0 || zeros < values / 1000)
    return;
  std::cerr << absl::StrFormat(
      "gammactl: warning: %d of %d values (%.1f%%) are too small for %s and "
      "rounded to zero; --log keeps them\n",
      zeros, values,
      100 * static_cast<double>(zeros) / static_cast<double>(values),
      NameOf(work.dtype));
}

}  // namespace gammad::cli
