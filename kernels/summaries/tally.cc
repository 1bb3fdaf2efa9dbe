#include "kernels/summaries/tally.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace gammad {

uint32_t SlotsOfEach(size_t windows) {
  return std::min<size_t>(kWindowSlots, kFineSlots / std::bit_ceil(windows));
}

absl::StatusOr<SharedPlan> MakeTallyPlan(std::span<const KeyWindow> windows) {
  if (windows.empty() || windows.size() > kMostWindows) {
    return absl::InvalidArgumentError(
        absl::StrCat("windows has ", windows.size(),
                     " entries; it must have 1 to ", kMostWindows));
  }
  // NOLINTNEXTLINE(modernize-make-shared): that would zero every window.
  const std::shared_ptr<TallyPlan> plan(new TallyPlan);
  plan->count = 0;
  plan->coarse_slots = 4096 + std::max<size_t>(windows.size(), 16);
  plan->window_slots = SlotsOfEach(windows.size());
  for (const auto& [first, last, shift] : windows) {
    if (shift > 52 || first > last ||
        (last >> shift) - (first >> shift) >= plan->window_slots ||
        (plan->count != 0 && first <= plan->windows[plan->count - 1].last)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "windows[", plan->count,
          "] is wrong; it must follow the one before, and have 1 to ",
          plan->window_slots,
          " slots of 2^shift keys, with a shift of at most 52"));
    }
    plan->windows[plan->count++] = {first, last, shift};
  }
  return plan;
}

KeyWindow KeysOf(const TallyPlan& plan, uint32_t slot) {
  if (slot >= plan.coarse_slots) {
    const uint32_t fine = slot - plan.coarse_slots;
    const auto [first, last, shift] = plan.windows[fine / plan.window_slots];
    const uint64_t start = ((first >> shift) + fine % plan.window_slots)
                           << shift;
    return {std::max(start, first),
            std::min(start + ((uint64_t{1} << shift) - 1), last), 0};
  }
  // The gap after the last window whose own coarse slots begin by this one.
  const std::span windows(plan.windows, plan.count);
  const auto next = std::ranges::partition_point(
      windows.subspan(1), [&](const KeyWindow& window) {
        return (window.last >> 52) + (&window - plan.windows) <= slot;
      });
  const uint64_t first =
      static_cast<uint64_t>(slot + 1 - (next - windows.begin())) << 52;
  const uint64_t end = next != windows.end() ? next->first - 1 : ~uint64_t{0};
  return {std::max(first, next[-1].last + 1),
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
    if (slot >= size_)
      return absl::DataLossError(
          "a tally has a slot that it was not asked for");
    SlotTotals& page = pages_[slot / kPage];
    page.resize(kPage);
    SlotTotal& total = page[slot % kPage];
    total = {slot, total.count + count, total.sum + sum};
  }
  return absl::OkStatus();
}

SlotTotals TallySum::totals() const {
  SlotTotals used;
  for (const SlotTotals& page : pages_)
    std::ranges::copy_if(page, std::back_inserter(used), &SlotTotal::count);
  return used;
}

}  // namespace gammad
