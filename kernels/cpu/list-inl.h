// Lists of the few positions that need more work.

constexpr uint32_t kChunk = 64;

struct List {
  // Fills the last vector with copies of the last position.
  GAMMAD_METHOD void Pad() {
    if (size != 0) std::fill_n(positions + size, kLanes, positions[size - 1]);
  }

  // Keeps the entries whose places in this list the other has.
  GAMMAD_METHOD void Keep(const List& kept) {
    for (uint32_t i = 0; i < kept.size; ++i)
      positions[i] = positions[kept.positions[i]];
    size = kept.size;
    Pad();
  }

  alignas(64) uint64_t positions[kBlockSize + kChunk];
  uint32_t size = 0;
};

// Lists the positions from `begin`, a multiple of kChunk, up to `end` whose
// lanes test(first position of a vector) leaves false.
template <typename Test>
GAMMAD_FN void ListUnless(uint32_t begin, uint32_t end, List& list, Test test) {
  uint64_t chunks[kBlockSize / kChunk + 1] = {};
  for (uint32_t i = begin; i < end; i += kLanes) {
    const uint64_t bits = MaskBits(test(i));
    if constexpr (kLanes % 8 == 0 &&
                  std::endian::native == std::endian::little) {
      std::memcpy(reinterpret_cast<std::byte*>(chunks) + i / 8, &bits,
                  kLanes / 8);
    } else {
      chunks[i / kChunk] |= bits << i % kChunk;
    }
  }
  chunks[end / kChunk] |= ~uint64_t{0} << end % kChunk;
  uint64_t* to = list.positions;
  for (uint32_t chunk = begin; chunk < end; chunk += kChunk) {
    uint64_t bits = ~chunks[chunk / kChunk];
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
