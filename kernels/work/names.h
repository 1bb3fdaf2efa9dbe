// Finds the table's rows and parameters by their names. These are inline, since
// a few calls of the C library would take as long as a sample.
#ifndef GAMMAD_KERNELS_WORK_NAMES_H_
#define GAMMAD_KERNELS_WORK_NAMES_H_

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "absl/strings/string_view.h"
#include "kernels/distributions/table.h"

namespace gammad {

// The size of the table, if no row has the name.
[[gnu::always_inline]] inline DistributionNumber FindRow(
    absl::string_view name) {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kTable.size()> names;
    std::ranges::transform(kTable, names.begin(), &DistributionInfo::name);
    return names;
  }();
#pragma GCC unroll 32
  for (DistributionNumber row = 0; row < kTable.size(); ++row) {
    if (name.size() == kNames[row].size() &&
        std::memcmp(name.data(), kNames[row].data(), kNames[row].size()) == 0)
      return row;
  }
  return kTable.size();
}

inline bool Spells(absl::string_view name, const char* own) {
  if (own == nullptr) return false;
  for (const char letter : name) {
    if (letter != *own++ || letter == '\0') return false;
  }
  return *own == '\0';
}

struct NamedOperand {
  uint32_t k;  // kMostOperands, if no parameter has the name.
  bool reciprocal;
};

[[gnu::always_inline]] inline NamedOperand FindOperand(
    const DistributionInfo& info, absl::string_view name) {
  for (uint32_t k = 0; k < kMostOperands; ++k) {
    if (Spells(name, info.slots[k].name)) return {k, false};
    if (Spells(name, info.slots[k].reciprocal.name)) return {k, true};
  }
  return {kMostOperands, false};
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_NAMES_H_
