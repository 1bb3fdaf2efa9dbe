// The tally kernel. Most samples fall in a few slots, so a group keeps the
// first slot that it meets for each line of a small cache, and adds those to
// the launch's slots once.

// Adds to the two lower words of a sum, and returns what they carry.
template <typename Pointer>
GAMMAD_FN uint32_t AddWords(Pointer words, uint32_t low, uint32_t high) {
  const uint32_t with_carry =
      high + (AtomicAdd(words, low) + low < low ? 1 : 0);
  return (with_carry < high ? 1 : 0) +
         (AtomicAdd(words + 1, with_carry) + with_carry < with_carry ? 1 : 0);
}

GAMMAD_FN void AddToSlot(GAMMAD_GLOBAL SlotWords* slot, uint32_t count,
                         uint32_t low, uint32_t high) {
  AtomicAdd(&slot->count, count);
  const uint32_t carry = AddWords(+slot->sum, low, high);
  if (carry != 0) AtomicAdd(slot->sum + 2, carry);
}

GAMMAD_FN void TallyKernel(const StoredSampler& sampler,
                           GAMMAD_GLOBAL const TallyPlan* plan,
                           GAMMAD_GLOBAL SlotWords* slots,
                           GAMMAD_LOCAL TallySpace* space) {
  for (uint32_t i = ThreadIndex(); i < kTallyLines; i += ThreadCount())
    space->lines[i] = {kMostSlots, 0, {0, 0}};
  Barrier();
  const KernelJob& job = sampler.job;
  for (uint64_t i = GroupIndex() * ThreadCount() + ThreadIndex(); i < job.count;
       i += GroupCount() * ThreadCount()) {
    const uint64_t key = KeyOfBits(Bits(sampler.At(job.offset + i) + 0.0));
    if (key < plan->windows[0].first) continue;
    const uint32_t slot = SlotOf(plan, key);
    const uint64_t fraction = key & kKeyFractionMask;
    GAMMAD_LOCAL TallyLine* const line =
        space->lines + (slot * 0x9E3779B1U >> 16) % kTallyLines;
    const uint32_t owner = AtomicClaim(&line->slot, kMostSlots, slot);
    if (owner != kMostSlots && owner != slot) {
      AddToSlot(slots + slot, 1, Low(fraction), High(fraction));
      continue;
    }
    AtomicAdd(&line->count, 1);
    if (AddWords(+line->sum, Low(fraction), High(fraction)) != 0)
      AtomicAdd(slots[slot].sum + 2, 1);
  }
  Barrier();
  for (uint32_t i = ThreadIndex(); i < kTallyLines; i += ThreadCount()) {
    const TallyLine line = space->lines[i];
    if (line.count != 0)
      AddToSlot(slots + line.slot, line.count, line.sum[0], line.sum[1]);
  }
}
