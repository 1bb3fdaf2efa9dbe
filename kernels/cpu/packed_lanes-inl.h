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

GAMMAD_FN void StoreVector(Vector words, double* to) {
  hn::StoreU(hn::BitCast(TagF64(), words), TagF64(), to);
}

GAMMAD_FN void StoreInOrder(Vector high, Vector low, double* to) {
  StoreVector(hn::InterleaveLower(TagU32(), low, high), to);
  StoreVector(hn::InterleaveUpper(TagU32(), low, high), to + 4);
}

GAMMAD_FN void StoreExchanged(Vector high, Vector low, double* to) {
  StoreVector(hn::OddEven(hn::Shuffle2301(high), low), to);
  StoreVector(hn::OddEven(high, hn::Shuffle2301(low)), to + 4);
}

// The halves of two values of the usual lanes. Like the stores above, this
// works within each half of a vector.
GAMMAD_FN U32 Lows(Lanes<TagU64> a, Lanes<TagU64> b) {
  return {Pick<0x88>(a.a, a.b), Pick<0x88>(b.a, b.b)};
}
// They are for a counter's last word, so they are exchanged.
GAMMAD_FN U32 Highs(Lanes<TagU64> a, Lanes<TagU64> b) {
  const auto highs = [](Lanes<TagU32> x) GAMMAD_INLINE {
    return hn::OddEven(x.b, hn::Shuffle2301(x.a));
  };
  return {highs(Cast<TagU32>(a)), highs(Cast<TagU32>(b))};
}

GAMMAD_FN U32 Plus(U32 x, uint32_t step) {
  const Vector steps = hn::Set(TagU32(), step);
  return {hn::Add(x.a, steps), hn::Add(x.b, steps)};
}

GAMMAD_FN void StoreWords(Words words, double* firsts, double* seconds) {
  StoreInOrder(words.first.high.a, words.first.low.a, firsts);
  StoreInOrder(words.first.high.b, words.first.low.b, firsts + 8);
  StoreExchanged(words.second.high.a, words.second.low.a, seconds);
  StoreExchanged(words.second.high.b, words.second.low.b, seconds + 8);
}

// For a half of the first word.
GAMMAD_FN void StoreHalves(U32 x, uint32_t* to) {
  hn::StoreU(Vector{_mm256_permute4x64_epi64(x.a.raw, 0xD8)}, TagU32(), to);
  hn::StoreU(Vector{_mm256_permute4x64_epi64(x.b.raw, 0xD8)}, TagU32(), to + 8);
}
