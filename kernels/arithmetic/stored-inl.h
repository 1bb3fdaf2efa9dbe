// Reads an element of any dtype as an f64, exactly. For scalar lanes only.

// Moves the bits into an f64's fields, and then corrects the exponent's bias.
GAMMAD_FN double Widen16(uint32_t bits, int fraction_bits, double rebias) {
  const uint32_t magnitude = bits & 0x7FFF;
  const uint64_t moved = uint64_t{magnitude} << (52 - fraction_bits);
  const bool finite = magnitude >> fraction_bits != 0x7FFFU >> fraction_bits;
  const double wide =
      finite ? FromBits(moved) * rebias : FromBits(moved | kExponentMask);
  return bits == magnitude ? wide : -wide;
}

// `at` is aligned for the dtype.
GAMMAD_FN double ElementAt(GAMMAD_GLOBAL const void* at, Dtype dtype) {
  if (dtype == Dtype::kF64)
    return *static_cast<GAMMAD_GLOBAL const double*>(at);
  if (dtype == Dtype::kF32) return *static_cast<GAMMAD_GLOBAL const float*>(at);
  const uint32_t bits = *static_cast<GAMMAD_GLOBAL const uint16_t*>(at);
  return dtype == Dtype::kF16 ? Widen16(bits, 10, 0x1p1008)
                              : Widen16(bits, 7, 0x1p896);
}

// Writes what stands for the sample of a bad parameter: a quiet NaN, or -1.
GAMMAD_FN void Mark(GAMMAD_GLOBAL void* out, uint64_t i, Dtype dtype) {
  if (SizeOf(dtype) == 8) {
    static_cast<GAMMAD_GLOBAL uint64_t*>(out)[i] =
        dtype == Dtype::kF64 ? 0x7FF8000000000000U : ~uint64_t{0};
  } else if (dtype == Dtype::kF32) {
    static_cast<GAMMAD_GLOBAL uint32_t*>(out)[i] = 0x7FC00000U;
  } else {
    static_cast<GAMMAD_GLOBAL uint16_t*>(out)[i] =
        dtype == Dtype::kF16 ? 0x7E00 : 0x7FC0;
  }
}
