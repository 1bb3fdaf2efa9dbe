#include "kernels/summaries/tally.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace gammad {

absl::StatusOr<TallyPlan> MakeTallyPlan(std::span<const KeyWindow> windows) {
  if (windows.empty() || windows.size() > kMostWindows) {
    return absl::InvalidArgumentError(
        absl::StrCat("windows has ", windows.size(),
                     " entries; it must have 1 to ", kMostWindows));
  }
  TallyPlan plan{};
  for (const auto& [first, last, shift] : windows) {
    const auto is_aligned = [bits = shift](uint64_t key) {
      return key >> bits << bits == key;
    };
    if (shift > 52 || !is_aligned(first) || !is_aligned(last + 1) ||
        first > last || (last - first) >> shift >= kWindowSlots ||
        (plan.count != 0 && first <= plan.windows[plan.count - 1].last)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "windows[", plan.count,
          "] is wrong; it must follow the one before, and be 1 to ",
          kWindowSlots,
          " whole slots of 2^shift keys, with a shift of at most 52"));
    }
    plan.windows[plan.count++] = {first, last, shift};
  }
  return plan;
}

KeyWindow KeysOf(const TallyPlan& plan, uint32_t slot) {
  if (slot >= kCoarseSlots) {
    const KeyWindow& window =
        plan.windows[(slot - kCoarseSlots) / kWindowSlots];
    const uint64_t first =
        window.first +
        (uint64_t{(slot - kCoarseSlots) % kWindowSlots} << window.shift);
    return {first, first + ((uint64_t{1} << window.shift) - 1), 0};
  }
  // The gap after the last window whose own coarse slots begin by this one.
  uint32_t after = 0;
  while (after + 1 < plan.count &&
         (plan.windows[after + 1].last >> 52) + after + 1 <= slot)
    ++after;
  const uint64_t first = uint64_t{slot - after} << 52;
  const uint64_t end =
      after + 1 < plan.count ? plan.windows[after + 1].first - 1 : ~uint64_t{0};
  return {std::max(first, plan.windows[after].last + 1),
          std::min(first + kKeyFractionMask, end), 0};
}

SlotTotals TallyOf(std::span<const double> values, const TallyPlan& plan) {
  SlotTotals totals;
  for (const double x : values) {
    if (const uint64_t key = KeyOf(x); key >= plan.windows[0].first)
      totals.push_back({SlotOf(&plan, key), 1, key & kKeyFractionMask});
  }
  return totals;
}

absl::Status TallySum::Add(const SlotTotals& totals) {
  for (const auto& [slot, count, sum] : totals) {
    if (slot >= slots_.size())
      return absl::DataLossError(
          "a tally has a slot that it was not asked for");
    slots_[slot] = {slot, slots_[slot].count + count, slots_[slot].sum + sum};
  }
  return absl::OkStatus();
}

SlotTotals TallySum::totals() const {
  SlotTotals used;
  std::ranges::copy_if(slots_, std::back_inserter(used), &SlotTotal::count);
  return used;
}

}  // namespace gammad
