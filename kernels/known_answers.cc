#include "kernels/known_answers.h"

#include <algorithm>
#include <limits>
#include <string_view>

namespace gammad {
namespace {

// The reference knows a distribution by its name.
constexpr DistributionNumber Named(std::string_view name) {
  return std::ranges::find(kDistributions, name, &DistributionInfo::name)
      ->number;
}

constexpr DistributionNumber DistributionOf(const KnownAnswer& answer) {
  return answer.work.distribution;
}

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr KnownAnswer kAnswers[] = {
#include "kernels/known_answers.inc"
};

static_assert(
    std::ranges::all_of(kDistributions,
                        [](const DistributionInfo& info) {
                          return std::ranges::count(kAnswers, info.number,
                                                    DistributionOf) != 0;
                        }),
    "a distribution has no known answers: see tests/reference/README.md");

}  // namespace

// Those of one distribution lie side by side.
std::span<const KnownAnswer> KnownAnswers(DistributionNumber distribution) {
  return {std::ranges::find(kAnswers, distribution, DistributionOf),
          static_cast<size_t>(
              std::ranges::count(kAnswers, distribution, DistributionOf))};
}

uint64_t Digest(std::span<const std::byte> bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const std::byte byte : bytes) {
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001B3;
  }
  return hash;
}

}  // namespace gammad
