// Lists of the few positions that need more work.

constexpr uint32_t kChunk = 64;

struct List {
  // Fills the last vector with copies of the last position.
  GAMMAD_METHOD void Pad() {
    if (size != 0) std::fill_n(positions + size, kLanes, positions[size - 1]);
  }

  alignas(64) uint64_t positions[kBlockSize + kChunk];
  uint32_t size = 0;
};

// Lists the positions from `begin`, a multiple of kChunk, up to `end` whose
// lanes test(first position of a vector) leaves false.
template <typename Test>
GAMMAD_FN void ListUnless(uint32_t begin, uint32_t end, List& list, Test test) {
  uint64_t chunks[kBlockSize / kChunk];
  for (uint32_t chunk = begin; chunk < end; chunk += kChunk) {
    const uint32_t count = std::min(kChunk, end - chunk);
    uint64_t bits = 0;
    for (uint32_t i = 0; i < count; i += kLanes)
      bits |= MaskBits(test(chunk + i)) << i;
    chunks[chunk / kChunk] = ~bits & (~uint64_t{0} >> (kChunk - count));
  }
  uint64_t* to = list.positions;
  for (uint32_t chunk = begin; chunk < end; chunk += kChunk) {
    uint64_t bits = chunks[chunk / kChunk];
    uint64_t* const next = to + std::popcount(bits);
    // Writing past the last costs less than mispredicting it.
    do {
      GAMMAD_UNROLL
      for (uint32_t i = 0; i < 6; ++i, bits &= bits - 1)
        *to++ = chunk + std::countr_zero(bits | uint64_t{1} << 63);
    } while (bits != 0);
    to = next;
  }
  list.size = to - list.positions;
  list.Pad();
}
