// Tallies a job's samples, as kernels/tally_plan.h describes.

// The halves of the keys are summed apart. A job has fewer than 2^32 samples.
struct Slot {
  uint64_t count;
  uint64_t low;
  uint64_t high;
};

SlotTotals Tally(const KernelJob& job, const TallyPlan& shared_plan) {
  // It is all zeros between calls. Most slots are never touched.
  thread_local std::vector<Slot> own;
  const TallyPlan plan = shared_plan;
  own.resize(std::max<size_t>(own.size(), SlotCount(plan)));
  Slot* const slots = own.data();
  std::vector<uint32_t> used;
  // Keys below that of minus infinity are of NaN, which no value is below.
  const double least =
      ValueOfKey(std::min(plan.windows[0].first, KeyOf(kInfinity)));
  alignas(64) double block[kBlockSize];
  List counted;
  for (uint64_t b = 0; b < BlockCount(job); ++b) {
    const Window window = WindowOf(job, FirstBlock(job) + b);
    if (!IsWhole(window)) std::fill_n(block, kBlockSize, 0.0);
    MakeBlock(job, window, {}, block);
    RoundToDtype(job.dtype, window, block);
    ListUnless(Floor(window, kChunk), window.end, counted,
               [&](uint32_t i)
                   GAMMAD_INLINE { return Load(block + i) < least; });
    for (uint32_t i = 0; i < counted.size; ++i) {
      const uint64_t key = KeyOf(block[counted.positions[i]]);
      if (counted.positions[i] < window.begin || key < plan.windows[0].first)
        continue;
      const uint32_t number = SlotOf(&plan, key);
      Slot& slot = slots[number];
      if (slot.count++ == 0) used.push_back(number);
      slot.low += key & 0xFFFFFFFF;
      slot.high += (key & kKeyFractionMask) >> 32;
    }
  }
  std::ranges::sort(used);
  SlotTotals totals;
  totals.reserve(used.size());
  for (const uint32_t number : used) {
    const Slot slot = std::exchange(slots[number], {});
    totals.push_back(
        {number, slot.count, (absl::uint128(slot.high) << 32) + slot.low});
  }
  return totals;
}
