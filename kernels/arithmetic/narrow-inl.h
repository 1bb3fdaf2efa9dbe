// Software rounding to f16 and bf16: to f32 first, then to nearest even, with
// subnormals and overflow to infinity. Native conversions must equal it.

struct NarrowFormat {
  int fraction_bits;
  double smallest_normal;
  double overflow;  // The power of two after the largest finite value.
};

GAMMAD_FN NarrowFormat F16Format() { return {10, 0x1p-14, 0x1p16}; }
GAMMAD_FN NarrowFormat Bf16Format() { return {7, 0x1p-126, 0x1p128}; }

struct Narrowed {
  F64 value;
  U64 bits;
};

GAMMAD_FN Narrowed Narrow(NarrowFormat format, F64 x) {
  const int dropped = 52 - format.fraction_bits;
  const U64 sign = Bits(x) & Bits(-0.0);
  const F64 magnitude = Min(Abs(RoundToF32(x)), format.overflow);
  const F64 binade =
      Max(FromBits(Bits(magnitude) & kExponentMask), format.smallest_normal);
  // The last place of `shifter` is the format's, so the sum does the rounding.
  const F64 shifter = binade * static_cast<double>(uint64_t{1} << dropped);
  const F64 sum = magnitude + shifter;
  const F64 rounded = sum - shifter;
  const F64 value = Select(rounded < format.overflow, rounded, kInfinity);
  const U64 bits = Bits(sum) - Bits(shifter) +
                   ((Bits(binade) - Bits(format.smallest_normal)) >> dropped);
  return {FromBits(Bits(value) | sign), bits | (sign >> 48)};
}
