#include "tests/drivers/common/faults.h"

#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/drivers/common/environment.h"
#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

constexpr std::pair<absl::string_view, bool Faults::*> kSwitches[] = {
    {"no-f64", &Faults::no_f64},
    {"volta", &Faults::volta},
    {"radeon", &Faults::radeon},
    {"no-bf16", &Faults::no_bf16},
    {"bad-bf16", &Faults::bad_bf16},
    {"corrupt", &Faults::corrupt},
    {"corrupt-all", &Faults::corrupt_all},
    {"corrupt-each", &Faults::corrupt_each},
    {"corrupt-histogram", &Faults::corrupt_histogram},
    {"corrupt-reduce", &Faults::corrupt_reduce},
    {"corrupt-merge", &Faults::corrupt_merge},
    {"corrupt-steps", &Faults::corrupt_steps},
    {"repeat", &Faults::repeat},
    {"copy-engine", &Faults::copy_engine},
    {"no-memory", &Faults::no_memory},
    {"no-load-in-capture", &Faults::no_load_in_capture},
    {"pageable", &Faults::pageable},
    {"untyped", &Faults::untyped},
    {"full", &Faults::full},
    {"full-at-submission", &Faults::full_at_submission},
    {"lost-for-good", &Faults::lost_for_good},
    {"closes-import", &Faults::closes_import},
    {"leaks-export", &Faults::leaks_export},
    {"abort", &Faults::abort},
    {"abort-histogram", &Faults::abort_histogram},
};

// Parses what follows "lost" or "hang".
bool ParseOnset(absl::string_view suffix, uint64_t& from) {
  from = 0;
  return suffix.empty() || (absl::ConsumePrefix(&suffix, "-after-") &&
                            absl::SimpleAtoi(suffix, &from));
}

bool ParseFault(absl::string_view fault, Faults& faults) {
  for (const auto& [name, member] : kSwitches) {
    if (fault == name) {
      faults.*member = true;
      return true;
    }
  }
  if (absl::ConsumePrefix(&fault, "modelled-")) {
    uint32_t microseconds = 0;
    if (!absl::SimpleAtoi(fault, &microseconds)) return false;
    faults.modelled = absl::Microseconds(microseconds);
    return true;
  }
  if (absl::ConsumePrefix(&fault, "multiprocessors-"))
    return absl::SimpleAtoi(fault, &faults.multiprocessors);
  if (absl::ConsumePrefix(&fault, "lost")) {
    return ParseOnset(fault, faults.lost_from);
  }
  return absl::ConsumePrefix(&fault, "hang") &&
         ParseOnset(fault, faults.hang_from);
}

std::string FaultList() {
  std::ostringstream list;
  list << Variable("GAMMAD_TEST_FAULTS").value_or("") << ',';
  if (const auto path = Variable("GAMMAD_TEST_FAULTS_FILE")) {
    list << std::ifstream(*path).rdbuf();
  }
  return list.str();
}

}  // namespace

Faults ReadFaults(absl::string_view backend, int index) {
  Faults ours;
  Faults others;
  const std::string list = FaultList();
  for (const absl::string_view entry :
       absl::StrSplit(list, absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
    const std::vector<absl::string_view> parts =
        absl::StrSplit(entry, absl::ByAnyChar(":="));
    int target = index;
    if (parts.size() != 3 ||
        (parts[0] != "ze" && parts[0] != "cuda" && parts[0] != "hip") ||
        (parts[1] != "*" && !absl::SimpleAtoi(parts[1], &target)) ||
        !ParseFault(parts[2],
                    parts[0] == backend && target == index ? ours : others)) {
      Misuse("malformed fault: ", entry);
    }
  }
  return ours;
}

}  // namespace gammad::drivers
