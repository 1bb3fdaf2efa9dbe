// Figures and warnings, as gammactl prints them.
#ifndef GAMMAD_CLI_GAMMACTL_REPORT_H_
#define GAMMAD_CLI_GAMMACTL_REPORT_H_

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/work/work.h"
#include "nlohmann/json_fwd.hpp"
#include "stats/checks/check.h"

namespace gammad::cli {

// Digits that read back as the same number, or null. JSON has no infinity, and
// null would mean undefined, so it is 1e999, which reads back as one.
std::string JsonNumber(std::optional<double> x);

std::string JsonNumbers(std::span<const double> numbers);
std::string JsonStrings(const std::set<std::string>& strings);

// An object of names and their values, which are JSON already.
std::string JsonObject(
    const std::vector<std::pair<std::string, std::string>>& fields);

nlohmann::ordered_json ToJson(const std::vector<stats::Check>& checks);

// A sentence that states the false-alarm rate.
std::string FalseAlarmNote();

// Prints each on standard error.
void PrintNotes(const std::vector<std::string>& notes);

// Warns on standard error if one value in a thousand, or more, rounded to zero.
void WarnOfZeros(const Work& work, uint64_t zeros);

}  // namespace gammad::cli

#endif  // GAMMAD_CLI_GAMMACTL_REPORT_H_
