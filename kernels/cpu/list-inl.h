// Lists of the few positions that need more work.

constexpr uint32_t kChunk = 64;

GAMMAD_FN uint32_t WholeVectors(uint32_t size) {
  return (size + kLanes - 1) / kLanes * kLanes;
}

// So few entries are quicker one by one than in a vector.
constexpr uint32_t kFewEntries = std::min(kLanes, 2U);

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

// The values at a list's positions, from entry i on.
GAMMAD_FN F64 GatherAt(const double* values, const List& list, uint32_t i) {
  return FromBits(LookupAt(values, list.positions + i, ~uint64_t{0}));
}

// A bit for each position from `begin` up to `end`.
class Marks {
 public:
  GAMMAD_METHOD Marks(uint32_t begin, uint32_t end)
      : begin_(begin), end_(end) {}

  // For the vector from position i on. A bit must not be set and then unset.
  GAMMAD_METHOD void Set(uint32_t i, Mask mask) {
    const uint64_t bits = MaskBits(mask);
    if constexpr (kLanes % 8 == 0 &&
                  std::endian::native == std::endian::little) {
      std::memcpy(reinterpret_cast<std::byte*>(chunks_) + i / 8, &bits,
                  kLanes / 8);
    } else {
      chunks_[i / kChunk] |= bits << i % kChunk;
    }
  }

  // Sets each by test(first position of a vector).
  template <typename Test>
  GAMMAD_METHOD void SetAll(Test test) {
    const uint32_t end = end_;
    for (uint32_t i = begin_ / kLanes * kLanes; i < end; i += kLanes)
      Set(i, test(i));
  }

  GAMMAD_METHOD Marks Inverse() const {
    Marks inverse = *this;
    for (uint64_t& chunk : inverse.chunks_) chunk = ~chunk;
    return inverse;
  }

  GAMMAD_METHOD uint32_t CountUnset() {
    SetTheOutside();
    uint32_t count = 0;
    for (uint32_t chunk = begin_ / kChunk; chunk * kChunk < end_; ++chunk)
      count += std::popcount(~chunks_[chunk]);
    return count;
  }

  GAMMAD_METHOD void ListUnset(List& list) {
    SetTheOutside();
    const uint32_t end = end_;
    uint64_t* to = list.positions;
    for (uint32_t chunk = begin_ / kChunk * kChunk; chunk < end;
         chunk += kChunk) {
      uint64_t bits = ~chunks_[chunk / kChunk];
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

 private:
  GAMMAD_METHOD void SetTheOutside() {
    chunks_[begin_ / kChunk] |= ~(~uint64_t{0} << begin_ % kChunk);
    chunks_[end_ / kChunk] |= ~uint64_t{0} << end_ % kChunk;
  }

  const uint32_t begin_;
  const uint32_t end_;
  uint64_t chunks_[kBlockSize / kChunk + 1] = {};
};

// Lists the positions from `begin` up to `end` whose lanes test(first position
// of a vector) leaves false.
template <typename Test>
GAMMAD_FN void ListUnless(uint32_t begin, uint32_t end, List& list, Test test) {
  Marks marks(begin, end);
  marks.SetAll(test);
  marks.ListUnset(list);
}
