// Keeps a sample inside an interval even after it is rounded to its dtype.

// The dtype's largest finite value that is at most x, or else minus infinity.
GAMMAD_FN F64 FloorTo(Dtype dtype, F64 x) {
  if (dtype == Dtype::kF64) return Min(x, kLargest);
  const bool f16 = dtype == Dtype::kF16;
  const double precision = f16                    ? 0x1p-10
                           : dtype == Dtype::kF32 ? 0x1p-23
                                                  : 0x1p-7;
  const double largest = (f16 ? 0x1p15 : 0x1p127) * (2 - precision);
  const F64 near = Min(x, largest);
  const F64 step =
      Max(FromBits(Bits(near) & kExponentMask), f16 ? 0x1p-14 : 0x1p-126) *
      precision;
  return Select(near < -largest, -kInfinity, RoundDown(near / step) * step);
}

// The f64 before a finite x.
GAMMAD_FN F64 Before(F64 x) {
  return Select(
      x == 0.0, -kSmallest,
      Select(x > 0.0, FromBits(Bits(x) - 1U), FromBits(Bits(x) + 1U)));
}

struct Limits {
  F64 bottom;
  F64 top;
};

// The dtype's least and greatest finite values from `low` to `high`. If it has
// none, there is no limit.
GAMMAD_FN Limits LimitsWithin(Dtype dtype, F64 low, F64 high) {
  const F64 bottom = 0.0 - FloorTo(dtype, -low);
  const F64 top = FloorTo(dtype, high) + 0.0;
  const Mask some = top >= bottom;
  return {Select(some, bottom, -kInfinity), Select(some, top, kInfinity)};
}

GAMMAD_FN F64 Limited(const Limits& limits, F64 x) {
  return Select(x > limits.top, limits.top,
                Select(x < limits.bottom, limits.bottom, x));
}
