// What a tally counts. Every target lays it out alike.
//
// A value's *key* is a whole number in the same order as the values. A tally
// sorts samples into *slots*, each a range of keys that share their upper 12
// bits, and so their sign and exponent. For each slot it keeps the count, and
// the sum of the lower 52 bits of the keys. Both are exact, so they do not
// depend on who added what.
#ifndef GAMMAD_KERNELS_SUMMARIES_TALLY_PLAN_H_
#define GAMMAD_KERNELS_SUMMARIES_TALLY_PLAN_H_

#include "kernels/target.h"

namespace gammad {

constexpr uint32_t kMostWindows = 4096;
// The windows share kFineSlots, and each has at most kWindowSlots.
constexpr uint32_t kWindowSlots = 4096;
constexpr uint32_t kFineSlots = 1 << 18;
// For the keys between the windows there is a coarse slot for each exponent and
// sign, and one more for each window that cuts such a range in two.
constexpr uint32_t kMostSlots = 4096 + kMostWindows + kFineSlots;
constexpr uint64_t kKeyFractionMask = (uint64_t{1} << 52) - 1;

// The keys from `first` to `last`. Those that agree but for their lowest
// `shift` bits share a slot.
struct KeyWindow {
  uint64_t first;
  uint64_t last;
  uint64_t shift;
};

// The windows are in order, and do not overlap. Keys below the first are left
// out.
struct TallyPlan {
  uint32_t count;
  uint32_t coarse_slots;
  uint32_t window_slots;
  KeyWindow windows[kMostWindows];
};

// A slot on a GPU. The sum is in three words, lowest first.
struct SlotWords {
  uint32_t count;
  uint32_t sum[3];
};

// One that is not empty.
struct ListedSlot {
  uint32_t slot;
  SlotWords words;
};

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Of a value with these bits, which are not those of minus zero.
GAMMAD_FN uint64_t KeyOfBits(uint64_t bits) {
  return bits ^ ((0 - (bits >> 63)) | kSignBit);
}

// For a key from the first window on.
template <typename Pointer>
GAMMAD_FN uint32_t SlotOf(Pointer plan, uint64_t key) {
  uint32_t begun = 0;
  for (uint32_t left = plan->count; left > 1; left -= left / 2)
    begun += plan->windows[begun + left / 2].first <= key ? left / 2 : 0;
  const KeyWindow window = plan->windows[begun];
  if (key > window.last) return static_cast<uint32_t>(key >> 52) + begun;
  return plan->coarse_slots + begun * plan->window_slots +
         static_cast<uint32_t>((key >> window.shift) -
                               (window.first >> window.shift));
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_SUMMARIES_TALLY_PLAN_H_
