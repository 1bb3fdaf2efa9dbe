// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and the counter space
// that keeps every use of a random bit apart.

struct Words {
  U64 first;
  U64 second;
};

// The last byte of a counter says what its words are for. Samples i and
// i + kRowSize share the words of these two draws, where i is in an even row.
constexpr uint32_t kFirstAttemptDraw = 0;
constexpr uint32_t kBoostDraw = 1;
// The draws that a sample has to itself.
GAMMAD_FN uint32_t AcceptanceDraw(uint32_t attempt) { return 2 + 2 * attempt; }
GAMMAD_FN uint32_t EdgeDraw(uint32_t attempt) { return 3 + 2 * attempt; }

// Its two words are the seed and the stream of a draw in a model.
constexpr uint32_t kModelDraw = 253;
// The same for a spawned generator.
constexpr uint32_t kSpawnDraw = 254;
// The same for a family's sequence, at the index that is the family's number.
constexpr uint32_t kFamilyDraw = 255;
// How far the draws of a sample's second part lie behind those of its first.
constexpr uint32_t kPartDraws = 128;

// The halves of Words, from the least of the first on.
struct Scrambled {
  U32 c0, c1, c2, c3;
};

// The stream is in the two counter words that the first round multiplies, so
// four of the twenty products are the same along a block and get hoisted.
GAMMAD_FN Scrambled Scramble(const PhiloxKeys& generator, U32 stream_low,
                             U32 index_low, U32 index_high, uint32_t draw) {
  U32 c0 = stream_low;
  U32 c1 = index_low;
  U32 c2 = generator.stream_high;
  U32 c3 = Xor3(index_high, draw << 24, 0U);
  GAMMAD_UNROLL
  for (int round = 0; round < kPhiloxRounds; ++round) {
    // If these were const, g++ would copy them through the stack.
    auto p0 = MulWide(c0, 0xD2511F53U);
    auto p1 = MulWide(c2, 0xCD9E8D57U);
    c0 = Xor3(High(p1), c1, generator.keys[round][0]);
    c1 = Low(p1);
    c2 = Xor3(High(p0), c3, generator.keys[round][1]);
    c3 = Low(p0);
  }
  return {c0, c1, c2, c3};
}

GAMMAD_FN Words DrawInStream(const PhiloxKeys& generator, U32 stream_low,
                             U32 index_low, U32 index_high, uint32_t draw) {
  Scrambled x = Scramble(generator, stream_low, index_low, index_high, draw);
  return {Join(x.c1, x.c0), Join(x.c3, x.c2)};
}

GAMMAD_FN Words Draw(const PhiloxKeys& generator, U32 index_low, U32 index_high,
                     uint32_t draw) {
  return DrawInStream(generator, generator.stream_low, index_low, index_high,
                      draw);
}

// The draws of the samples at one index.
struct OwnDraws {
  GAMMAD_METHOD Words operator()(uint32_t draw) const {
    return Draw(generator, index_low, index_high, draw);
  }
  const PhiloxKeys& generator;
  U32 index_low;
  U32 index_high;
};
