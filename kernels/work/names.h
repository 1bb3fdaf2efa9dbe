// Finds the table's rows and parameters by their names. These are inline, since
// a few calls of the C library would take as long as a sample.
#ifndef GAMMAD_KERNELS_WORK_NAMES_H_
#define GAMMAD_KERNELS_WORK_NAMES_H_

#include <algorithm>
#include <array>
#include <bit>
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

// Names of one length up to 8 are equal if these are. It is 0 for no letters.
constexpr uint64_t WordOfName(std::string_view name) {
  const auto letter = [name](size_t i) -> uint64_t {
    return static_cast<uint8_t>(name[i]);
  };
  const size_t size = name.size();
  if (size < 4)
    return size == 0
               ? 0
               : letter(0) | letter(size / 2) << 8 | letter(size - 1) << 16;
  const auto four = [](const char* at) -> uint64_t {
    return std::bit_cast<uint32_t>(std::array{at[0], at[1], at[2], at[3]});
  };
  return four(name.data()) | four(name.data() + size - 4) << 32;
}

struct NamedOperand {
  uint32_t k;  // kMostOperands, if no parameter has the name.
  bool reciprocal;
};

[[gnu::always_inline]] inline NamedOperand FindOperand(DistributionNumber row,
                                                       absl::string_view name) {
  struct Name {
    uint64_t word;
    std::string_view text;
  };
  // Each parameter's own name, and then its reciprocal's.
  static constexpr auto kNames = [] {
    std::array<std::array<Name, 2 * kMostOperands>, kTable.size()> rows = {};
    for (const DistributionInfo& info : kTable) {
      for (size_t i = 0; i < 2 * kMostOperands; ++i) {
        const Parameter& slot = info.slots[i / 2];
        if (const char* const text =
                i % 2 == 0 ? slot.name : slot.reciprocal.name)
          rows[info.number][i] = {WordOfName(text), text};
      }
    }
    return rows;
  }();
  const std::string_view text(name.data(), name.size());
  const uint64_t word = WordOfName(text);
#pragma GCC unroll 8
  for (uint32_t i = 0; i < 2 * kMostOperands; ++i) {
    const Name& own = kNames[row][i];
    if (word == own.word && text.size() == own.text.size() &&
        (text.size() - 1 < 8 || (!text.empty() && text == own.text)))
      return {i / 2, i % 2 != 0};
  }
  return {kMostOperands, false};
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_NAMES_H_
