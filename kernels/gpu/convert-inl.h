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

template <typename Round>
GAMMAD_FN void RoundColumn(Column& column, Round round) {
  GAMMAD_UNROLL
  for (uint32_t row = 0; row < kBlockRows; ++row) {
    column.values[row] = round(column.values[row]);
  }
}

// Replaces samples by the values that the dtype delivers.
GAMMAD_FN void RoundToDtype(Dtype dtype, Column& column) {
  if (dtype == Dtype::kF32) {
    RoundColumn(column, [](double x) { return RoundToF32(x); });
  } else if (dtype == Dtype::kF16) {
    RoundColumn(column, [](double x) { return ToF16(x).value; });
  } else if (dtype == Dtype::kBf16) {
    RoundColumn(column, [](double x) { return ToBf16(x).value; });
  }
}

GAMMAD_FN double RoundToDtype(Dtype dtype, double x) {
  if (dtype == Dtype::kF64) return x;
  if (dtype == Dtype::kF32) return RoundToF32(x);
  return dtype == Dtype::kF16 ? ToF16(x).value : ToBf16(x).value;
}
