// Rounding to a dtype on a GPU. Each module is built twice, with the device's
// own f16 and bf16 conversions and without, and the known answers choose.

#if GAMMAD_NATIVE_CONVERSIONS

GAMMAD_FN Narrowed ToF16(double x) {
  const uint16_t bits = NativeF16(static_cast<float>(x));
  return {WidenF16(bits), bits};
}

GAMMAD_FN Narrowed ToBf16(double x) {
  const uint16_t bits = NativeBf16(static_cast<float>(x));
  return {FloatFromBits(uint32_t{bits} << 16), bits};
}

#else

GAMMAD_FN Narrowed ToF16(double x) { return Narrow(F16Format(), x); }
GAMMAD_FN Narrowed ToBf16(double x) { return Narrow(Bf16Format(), x); }

#endif

// How each dtype stores a sample, and the value that it then delivers.

struct AsF64 {
  using Stored = double;
  GAMMAD_METHOD static Stored Store(double x) { return x; }
  GAMMAD_METHOD static double Round(double x) { return x; }
};
struct AsF32 {
  using Stored = float;
  GAMMAD_METHOD static Stored Store(double x) { return static_cast<float>(x); }
  GAMMAD_METHOD static double Round(double x) { return RoundToF32(x); }
};
struct AsF16 {
  using Stored = uint16_t;
  GAMMAD_METHOD static Stored Store(double x) { return ToF16(x).bits; }
  GAMMAD_METHOD static double Round(double x) { return ToF16(x).value; }
};
struct AsBf16 {
  using Stored = uint16_t;
  GAMMAD_METHOD static Stored Store(double x) { return ToBf16(x).bits; }
  GAMMAD_METHOD static double Round(double x) { return ToBf16(x).value; }
};

struct AsI64 {
  using Stored = int64_t;
  GAMMAD_METHOD static Stored Store(double x) {
    return static_cast<int64_t>(x);
  }
  GAMMAD_METHOD static double Round(double x) { return x; }
};

// Calls use(the one of those that is for the dtype).
template <typename Use>
GAMMAD_FN void WithDtype(Dtype dtype, Use use) {
  if constexpr (Chosen::kCounts) {
    if (dtype == Dtype::kI64) return use(AsI64());
  }
  if (dtype == Dtype::kF64) {
    use(AsF64());
  } else if (dtype == Dtype::kF32) {
    use(AsF32());
  } else if (dtype == Dtype::kF16) {
    use(AsF16());
  } else {
    use(AsBf16());
  }
}
