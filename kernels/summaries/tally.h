// Tallies on the host's side. tally_plan.h says what they are.
#ifndef GAMMAD_KERNELS_SUMMARIES_TALLY_H_
#define GAMMAD_KERNELS_SUMMARIES_TALLY_H_

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "kernels/summaries/tally_plan.h"

namespace gammad {

// Both zeros have one key.
inline uint64_t KeyOf(double x) {
  const auto bits = std::bit_cast<uint64_t>(x);
  return KeyOfBits(bits == kSignBit ? 0 : bits);
}

inline double ValueOfKey(uint64_t key) {
  return std::bit_cast<double>(key >= kSignBit ? key ^ kSignBit : ~key);
}

// Checks the windows.
absl::StatusOr<TallyPlan> MakeTallyPlan(std::span<const KeyWindow> windows);

inline uint32_t SlotCount(const TallyPlan& plan) {
  return kCoarseSlots + plan.count * kWindowSlots;
}

// The keys of a slot that is not empty, with a shift of 0.
KeyWindow KeysOf(const TallyPlan& plan, uint32_t slot);

struct SlotTotal {
  bool operator==(const SlotTotal&) const = default;

  uint32_t slot = 0;
  uint64_t count = 0;
  absl::uint128 sum = 0;
};

// The slots that are not empty, by their numbers.
using SlotTotals = std::vector<SlotTotal>;

// For a TallySum: an entry for each of these samples that the plan counts.
SlotTotals TallyOf(std::span<const double> values, const TallyPlan& plan);

// Adds up tallies of one plan.
class TallySum {
 public:
  explicit TallySum(const TallyPlan& plan) : slots_(SlotCount(plan)) {}

  // DATA_LOSS for a slot that the plan does not have.
  absl::Status Add(const SlotTotals& totals);
  SlotTotals totals() const;

 private:
  SlotTotals slots_;
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SUMMARIES_TALLY_H_
