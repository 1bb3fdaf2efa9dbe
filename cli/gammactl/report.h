// Figures and warnings, as gammactl prints them.
#ifndef GAMMAD_CLI_GAMMACTL_REPORT_H_
#define GAMMAD_CLI_GAMMACTL_REPORT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/work/work.h"
#include "nlohmann/json_fwd.hpp"
#include "stats/checks/check.h"

namespace gammad::cli {

nlohmann::ordered_json ToJson(const std::vector<stats::Check>& checks);

// A sentence that states the false-alarm rate.
std::string FalseAlarmNote();

// Prints each on standard error.
void PrintNotes(const std::vector<std::string>& notes);

// Warns on standard error if one value in a thousand, or more, rounded to zero.
void WarnOfZeros(const Work& work, uint64_t zeros);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_REPORT_H_
