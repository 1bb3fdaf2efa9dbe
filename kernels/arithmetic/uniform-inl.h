// Uniform numbers from random bits.

// (k + 1/2) / 2^52 for k below 2^52: exact, and never 0 or 1.
GAMMAD_FN F64 Uniform(U64 k) {
  return FromBits(k | 0x3FF0000000000000U) - (1.0 - 0x1p-53);
}

// The uniform made of a word's upper 52 bits.
GAMMAD_FN F64 UniformOf(U64 word) {
  return FromBits(WithFraction(1.0, word)) - (1.0 - 0x1p-53);
}
