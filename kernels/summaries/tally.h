// Tallies on the host's side. tally_plan.h says what they are.
#ifndef GAMMAD_KERNELS_SUMMARIES_TALLY_H_
#define GAMMAD_KERNELS_SUMMARIES_TALLY_H_

#include <bit>
#include <cstdint>
#include <memory>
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

using SharedPlan = std::shared_ptr<const TallyPlan>;

// The most slots of each of so many windows.
uint32_t SlotsOfEach(size_t windows);

// Checks the windows.
absl::StatusOr<SharedPlan> MakeTallyPlan(std::span<const KeyWindow> windows);

inline uint32_t SlotCount(const TallyPlan& plan) {
  return plan.coarse_slots + plan.count * plan.window_slots;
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
  explicit TallySum(const TallyPlan& plan) : size_(SlotCount(plan)) {}

  // DATA_LOSS for a slot that the plan does not have.
  absl::Status Add(const SlotTotals& totals);
  SlotTotals totals() const;

 private:
  // Most slots stay empty, so they are made a page at a time.
  static constexpr uint32_t kPage = 64;

  uint32_t size_;
  std::vector<SlotTotals> pages_{size_ / kPage + 1};
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SUMMARIES_TALLY_H_
