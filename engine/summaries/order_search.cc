#include "engine/summaries/order_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gammad {
namespace {

// Up to so many windows have all their slots each.
constexpr size_t kFullWindows = kFineSlots / kWindowSlots;

// Cuts keys into so many parts. Finite values get parts of equal width, since
// most keys around 0 are of numbers that never occur.
void AddCuts(const KeyWindow& keys, size_t parts, std::vector<uint64_t>& cuts) {
  const double low = ValueOfKey(keys.first);
  const double width =
      (ValueOfKey(keys.last) - low) / static_cast<double>(parts);
  const bool by_value =
      std::isfinite(width) && keys.last - keys.first > 1ULL << 54;
  for (size_t i = 1; i < parts; ++i) {
    cuts.push_back(by_value ? KeyOf(low + width * static_cast<double>(i))
                            : keys.first +
                                  ((keys.last - keys.first) / parts + 1) * i);
  }
}

KeyWindow WithShift(KeyWindow keys, uint32_t slots) {
  while ((keys.last >> keys.shift) - (keys.first >> keys.shift) >= slots &&
         keys.shift < 52)
    ++keys.shift;
  // The rest has coarse slots.
  if ((keys.last >> 52) - (keys.first >> 52) >= slots)
    keys.last = keys.first | kKeyFractionMask;
  return keys;
}

}  // namespace

std::optional<uint64_t> FilledSlot::OnlyKey() const {
  if (total.count == 1)
    return (keys.first & ~kKeyFractionMask) + absl::Uint128Low64(total.sum);
  for (const uint64_t end : {keys.first, keys.last}) {
    if (total.sum == absl::uint128(end & kKeyFractionMask) * total.count)
      return end;
  }
  return std::nullopt;
}

OrderSearch::OrderSearch(uint64_t count, std::span<const Wanted> wanted)
    : count_(count) {
  for (const Wanted& one : wanted) open_.push_back({one, open_.size()});
}

absl::StatusOr<SharedPlan> OrderSearch::Plan() {
  std::ranges::sort(open_, {}, [](const Search& one) {
    return std::pair(one.keys.first, one.keys.last);
  });
  // Where two searches overlap, the first has the keys.
  std::vector<KeyWindow> ranges;
  std::vector<uint64_t> cuts;
  for (const Search& search : open_) {
    if (search.cut) cuts.push_back(*search.cut);
    if (ranges.empty() || search.keys.first > ranges.back().last) {
      ranges.push_back(search.keys);
    } else if (search.keys.last > ranges.back().last) {
      ranges.push_back({ranges.back().last + 1, search.keys.last, 0});
    }
  }
  cuts.resize(std::min(cuts.size(), kMostWindows - ranges.size()));
  // Few samples need few slots.
  const size_t room = std::clamp<uint64_t>(count_ >> 16, 16, kFullWindows);
  for (const KeyWindow& range : ranges) {
    if (const size_t used = ranges.size() + cuts.size(); open_.size() < room)
      AddCuts(range,
              std::min(room / ranges.size(), room - std::min(room, used) + 1),
              cuts);
  }
  std::ranges::sort(cuts);
  std::vector<KeyWindow> windows;
  auto cut = cuts.begin();
  for (KeyWindow rest : ranges) {
    for (; cut != cuts.end() && *cut <= rest.last; ++cut) {
      if (*cut <= rest.first) continue;
      windows.push_back({std::exchange(rest.first, *cut), *cut - 1, 0});
    }
    windows.push_back(rest);
  }
  for (KeyWindow& window : windows)
    window = WithShift(window, SlotsOfEach(windows.size()));
  return MakeTallyPlan(windows);
}

absl::Status OrderSearch::Take(const TallyPlan& plan, const SlotTotals& totals,
                               Found found) {
  absl::Status disagree = absl::DataLossError(
      "the passes over the samples disagree, so a device is faulty");
  std::vector<FilledSlot> slots;
  slots.reserve(totals.size());
  for (const SlotTotal& total : totals)
    slots.push_back({KeysOf(plan, total.slot), total});
  std::ranges::sort(slots, {},
                    [](const FilledSlot& slot) { return slot.keys.first; });
  // below[i] samples come before slot i.
  std::vector<uint64_t> below(slots.size() + 1, count_);
  for (size_t i = slots.size(); i-- != 0;) {
    if (slots[i].total.count > below[i + 1]) return disagree;
    below[i] = below[i + 1] - slots[i].total.count;
  }
  // Each pass takes at least four bits off each search.
  if (++passes_ > 32) return disagree;
  std::vector<Search> open;
  for (Search search : open_) {
    const size_t end =
        std::ranges::lower_bound(below, search.rank) - below.begin();
    KeyWindow keys = {0, plan.windows[0].first - 1, 0};
    search.cut.reset();
    if (end != 0) {
      const FilledSlot& slot = slots[end - 1];
      keys = slot.keys;
      if (slot.total.count <= search.tolerance || slot.OnlyKey()) {
        found(search.place, std::span(slots).subspan(end - 1), below[end]);
        continue;
      }
      const uint64_t count = slot.total.count;
      if (count <= 3 || (count > 8 && slot.total.sum % count == 0))
        search.cut = (keys.first & ~kKeyFractionMask) +
                     absl::Uint128Low64((slot.total.sum + count - 1) / count);
    }
    if (std::exchange(search.is_sure, true))
      keys = {std::max(keys.first, search.keys.first),
              std::min(keys.last, search.keys.last), 0};
    if (keys.first > keys.last) return disagree;
    search.keys = keys;
    open.push_back(search);
  }
  open_ = std::move(open);
  return absl::OkStatus();
}

}  // namespace gammad
