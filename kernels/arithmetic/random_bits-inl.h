// What a distribution draws from.

// All the random bits of the samples at some indices, which are in one row.
struct RandomBits {
  GAMMAD_METHOD RandomBits(const PhiloxKeys& generator, U64 index, bool odd)
      : own{generator, Low(index), High(index)},
        even_row_low(Low(index & ~uint64_t{kRowSize})),
        odd_row(odd) {}

  // This row's word of a draw that two rows share.
  GAMMAD_METHOD U64 Shared(uint32_t draw) const {
    const Words words = Draw(own.generator, even_row_low, own.index_high, draw);
    return odd_row ? words.second : words.first;
  }

  OwnDraws own;
  U32 even_row_low;
  bool odd_row;
};

GAMMAD_FN bool IsInOddRow(uint64_t index) { return (index & kRowSize) != 0; }
