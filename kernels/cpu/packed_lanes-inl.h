// Philox on AVX2, with a counter in every 32-bit lane. The usual lanes waste
// half of each vector, and AVX2 has too few registers to overlap more of them.
//
// A product's halves come out in the order 0, 2, 1, 3, which saves a shuffle.
// Philox passes each half to the other pair of counter words, so the words of
// `first` are always in order, and those of `second` always exchanged.

using Vector = hn::Vec<TagU32>;

struct U32 {
  GAMMAD_FN U32(Vector a, Vector b) : a(a), b(b) {}
  // NOLINTNEXTLINE(google-explicit-constructor): as for the usual lanes.
  GAMMAD_FN U32(uint32_t x) : a(hn::Set(TagU32(), x)), b(a) {}
  Vector a, b;
};

struct U64 {
  U32 high;
  U32 low;
};

GAMMAD_FN U32 High(U64 x) { return x.high; }
GAMMAD_FN U32 Low(U64 x) { return x.low; }
GAMMAD_FN U64 Join(U32 high, U32 low) { return {high, low}; }

GAMMAD_FN U32 Xor3(U32 x, U32 y, U32 z) {
  // x comes last. This keeps the compiler from making both operations wait for
  // it.
  U32 early = {hn::Xor(y.a, z.a), hn::Xor(y.b, z.b)};
  asm("" : "+x"(early.a.raw));
  asm("" : "+x"(early.b.raw));
  return {hn::Xor(x.a, early.a), hn::Xor(x.b, early.b)};
}

template <int kLanesToTake>
GAMMAD_FN Vector Pick(hn::Vec<TagU64> x, hn::Vec<TagU64> y) {
  return {_mm256_castps_si256(_mm256_shuffle_ps(
      _mm256_castsi256_ps(x.raw), _mm256_castsi256_ps(y.raw), kLanesToTake))};
}

GAMMAD_FN U64 MulWide(U32 x, U32 factor) {
  const auto even_a = hn::MulEven(x.a, factor.a);
  const auto even_b = hn::MulEven(x.b, factor.a);
  const auto odd_a = hn::MulEven(hn::Shuffle2301(x.a), factor.a);
  const auto odd_b = hn::MulEven(hn::Shuffle2301(x.b), factor.a);
  return {{Pick<0xDD>(even_a, odd_a), Pick<0xDD>(even_b, odd_b)},
          {Pick<0x88>(even_a, odd_a), Pick<0x88>(even_b, odd_b)}};
}

#include "kernels/arithmetic/philox-inl.h"

GAMMAD_FN void StoreWords(Vector words, double* to) {
  hn::StoreU(hn::BitCast(TagF64(), words), TagF64(), to);
}

GAMMAD_FN void StoreInOrder(Vector high, Vector low, double* to) {
  StoreWords(hn::InterleaveLower(TagU32(), low, high), to);
  StoreWords(hn::InterleaveUpper(TagU32(), low, high), to + 4);
}

GAMMAD_FN void StoreExchanged(Vector high, Vector low, double* to) {
  StoreWords(hn::OddEven(hn::Shuffle2301(high), low), to);
  StoreWords(hn::OddEven(high, hn::Shuffle2301(low)), to + 4);
}

// As in draw-inl.h.
GAMMAD_FN void DrawRow(const PhiloxKeys& generator, uint64_t index,
                       uint32_t draw, double* HWY_RESTRICT firsts,
                       double* HWY_RESTRICT seconds) {
  // Interleaving works within each half of a vector.
  constexpr uint32_t kOrder[] = {0, 1, 4, 5, 2, 3, 6, 7};
  const Vector eight = hn::Set(TagU32(), 8);
  const U32 index_high = static_cast<uint32_t>(index >> 32);
  Vector indices = hn::Add(hn::LoadU(TagU32(), kOrder),
                           hn::Set(TagU32(), static_cast<uint32_t>(index)));
  for (uint32_t i = 0; i < kRowSize; i += 16) {
    const Vector later = hn::Add(indices, eight);
    Words pair = Draw(generator, U32(indices, later), index_high, draw);
    StoreInOrder(pair.first.high.a, pair.first.low.a, firsts + i);
    StoreInOrder(pair.first.high.b, pair.first.low.b, firsts + i + 8);
    StoreExchanged(pair.second.high.a, pair.second.low.a, seconds + i);
    StoreExchanged(pair.second.high.b, pair.second.low.b, seconds + i + 8);
    indices = hn::Add(later, eight);
  }
}
