// Counts and sums a job's samples by the slots of a plan.

// The sum has 96 bits, and the count the upper half of `high`.
struct Slot {
  uint64_t low;
  uint64_t high;
};

// A plan's windows as values, which vectors can compare. Neighbours are joined
// into a few spans.
class WindowValues {
 public:
  GAMMAD_METHOD explicit WindowValues(const TallyPlan& plan) {
    // Keys beyond those of the infinities are of NaN.
    const auto value = [](uint64_t key) GAMMAD_INLINE {
      return ValueOfKey(std::clamp(key, KeyOf(-kInfinity), KeyOf(kInfinity)));
    };
    for (uint32_t i = 0; i < plan.count; ++i) {
      const KeyWindow& window = plan.windows[i];
      if (i == 0 ||
          (count_ < kMostSpans && window.first - 1 != plan.windows[i - 1].last))
        spans_[count_++].first = value(window.first);
      spans_[count_ - 1].last = value(window.last);
      spans_[count_ - 1].mark = 0x1p52 + i;
    }
  }

  GAMMAD_METHOD double least() const { return spans_[0].first; }

  // The window that each value comes after, plus 2^52. It is 0 if the value may
  // lie in a window.
  GAMMAD_METHOD F64 Before(F64 x) const {
    F64 before = 0.0;
    for (const auto& [first, last, mark] : std::span(spans_, count_))
      before = Select(x >= first, Select(x > last, mark, 0.0), before);
    return before;
  }

 private:
  static constexpr uint32_t kMostSpans = 24;

  uint32_t count_ = 0;
  struct {
    double first, last, mark;
  } spans_[kMostSpans] = {};
};

// Adds the values at these positions. It notes each slot at its first use in
// `used`, and returns that list's new end.
HWY_NOINLINE uint32_t* AddToSlots(const TallyPlan& plan,
                                  std::span<const uint64_t> positions,
                                  const double* block, const double* before,
                                  Slot* HWY_RESTRICT slots,
                                  uint32_t* HWY_RESTRICT used) {
  for (const uint64_t at : positions) {
    const uint64_t key = KeyOfBits(std::bit_cast<uint64_t>(block[at]));
    const auto mark = std::bit_cast<uint64_t>(before[at]);
    auto number = static_cast<uint32_t>((key >> 52) + mark);
    if (HWY_UNLIKELY(mark == 0)) {
      if (key < plan.windows[0].first) continue;
      number = SlotOf(&plan, key);
    }
    Slot& slot = slots[number];
    if (HWY_UNLIKELY(slot.high == 0)) *used++ = number;
    const bool carry =
        __builtin_add_overflow(slot.low, key & kKeyFractionMask, &slot.low);
    slot.high += (uint64_t{1} << 32) + (carry ? 1 : 0);
  }
  return used;
}

SlotTotals Tally(const KernelJob& job, const TallyPlan& plan) {
  // The slots are all zeros between calls. Most are never touched.
  thread_local std::vector<Slot> slots;
  thread_local std::vector<uint32_t> used;
  slots.resize(std::max<size_t>(slots.size(), SlotCount(plan)));
  used.resize(slots.size());
  uint32_t* used_end = used.data();
  const WindowValues windows(plan);
  alignas(64) double block[kBlockSize];
  alignas(64) double before[kBlockSize];
  List counted;
  // Many a model's results are mostly 0, which would all wait for one slot.
  uint64_t zeros = 0;
  for (uint64_t b = 0; b < BlockCount(job); ++b) {
    const Window window = WindowOf(job, FirstBlock(job) + b);
    if (!IsWhole(window)) std::fill_n(block, kBlockSize, 0.0);
    MakeBlock(job, window, {}, block);
    RoundToDtype(job.dtype, window, block);
    Marks skipped(window.begin, window.end);
    Marks others(window.begin, window.end);
    skipped.SetAll([&](uint32_t i) GAMMAD_INLINE {
      const F64 x = Load(block + i);
      Store(windows.Before(x), before + i);
      others.Set(i, Not(x == 0.0));
      return Or(x < windows.least(), x == 0.0);
    });
    skipped.ListUnset(counted);
    zeros += others.CountUnset();
    used_end = AddToSlots(plan, {counted.positions, counted.size}, block,
                          before, slots.data(), used_end);
  }
  if (const uint64_t key = KeyOf(0.0);
      zeros != 0 && key >= plan.windows[0].first) {
    const uint32_t number = SlotOf(&plan, key);
    if (slots[number].high == 0) *used_end++ = number;
    slots[number].high += zeros << 32;
  }
  std::sort(used.data(), used_end);
  SlotTotals totals;
  totals.reserve(used_end - used.data());
  for (const uint32_t number : std::span(used.data(), used_end)) {
    const Slot slot = std::exchange(slots[number], {});
    totals.push_back({number, slot.high >> 32,
                      absl::MakeUint128(slot.high & 0xFFFFFFFF, slot.low)});
  }
  return totals;
}
