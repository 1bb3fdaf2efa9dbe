// Philox on twice the usual lanes. Each round waits for the one before, and the
// usual lanes are too few to keep a core busy meanwhile.

namespace usual = gammad::cpu::HWY_NAMESPACE;

struct U32 {
  GAMMAD_FN U32(usual::U32 a, usual::U32 b) : a(a), b(b) {}
  // NOLINTNEXTLINE(google-explicit-constructor): as for the usual lanes.
  GAMMAD_FN U32(uint32_t x) : a(x), b(x) {}
  usual::U32 a, b;
};

struct U64 {
  usual::U64 a, b;
};

GAMMAD_FN U32 High(U64 x) { return {usual::High(x.a), usual::High(x.b)}; }
GAMMAD_FN U32 Low(U64 x) { return {usual::Low(x.a), usual::Low(x.b)}; }
GAMMAD_FN U64 Join(U32 high, U32 low) {
  return {usual::Join(high.a, low.a), usual::Join(high.b, low.b)};
}
GAMMAD_FN U32 Xor3(U32 x, U32 y, U32 z) {
  return {usual::Xor3(x.a, y.a, z.a), usual::Xor3(x.b, y.b, z.b)};
}
GAMMAD_FN U64 MulWide(U32 x, U32 factor) {
  return {usual::MulWide(x.a, factor.a), usual::MulWide(x.b, factor.a)};
}

#include "kernels/arithmetic/philox-inl.h"

// The halves of two values of the usual lanes.
GAMMAD_FN U32 Lows(usual::U64 a, usual::U64 b) { return Low({a, b}); }
GAMMAD_FN U32 Highs(usual::U64 a, usual::U64 b) { return High({a, b}); }

GAMMAD_FN U32 Plus(U32 x, uint32_t step) {
  return {x.a + usual::U32(step), x.b + usual::U32(step)};
}

GAMMAD_FN void StoreWords(Words words, double* firsts, double* seconds) {
  Store(FromBits(words.first.a), firsts);
  Store(FromBits(words.first.b), firsts + kLanes);
  Store(FromBits(words.second.a), seconds);
  Store(FromBits(words.second.b), seconds + kLanes);
}

// For a half of the first word.
GAMMAD_FN void StoreHalves(U32 x, uint32_t* to) {
  Store(x.a, to);
  Store(x.b, to + kLanes);
}
