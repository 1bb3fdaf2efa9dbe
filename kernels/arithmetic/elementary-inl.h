// log and exp from operations that every target rounds correctly. They use no
// table, which a CPU would gather, and no division, which GPUs emulate.

constexpr double kInfinity = __builtin_huge_val();
constexpr double kLargest = 0x1.fffffffffffffp1023;
constexpr double kSmallest = 0x1p-1074;
constexpr double kThird = 1.0 / 3.0;
constexpr uint64_t kFractionMask = 0x000FFFFFFFFFFFFF;
constexpr uint64_t kExponentMask = 0x7FF0000000000000;

// A number as fraction * 2^exponent, which cannot underflow or overflow.
struct Parts {
  F64 fraction;
  F64 exponent;  // A whole number.
};

// k as an f64, for k below 2^52.
GAMMAD_FN F64 ToF64(U64 k) { return FromBits(k | Bits(0x1p52)) - 0x1p52; }

// 2^n for whole n in [-1022, 1023], and 0 for n = -1023.
GAMMAD_FN F64 Pow2(F64 n) { return FromBits(Bits(n + (0x1p52 + 1023)) << 52); }

// a * b rounded to a whole number, ties to even, for |a * b| below 2^51.
GAMMAD_FN F64 RoundProduct(F64 a, F64 b) {
  return Fma(a, b, 0x1.8p52) - 0x1.8p52;
}

// Splits a positive normal x exactly, with the fraction in [lower, 2 lower).
// lower is in [1/2, 1).
GAMMAD_FN Parts Split(F64 x, F64 lower) {
  const U64 shifted = Bits(x) + (Bits(1.0) - Bits(lower));
  return {FromBits((shifted & kFractionMask) + Bits(lower)),
          FromBits(shifted >> 52 | Bits(0x1p52)) - (0x1p52 + 1023)};
}

// The same for any positive finite x, with the fraction in [1/2, 1).
GAMMAD_FN Parts PartsOf(F64 x) {
  const Mask tiny = x < 1.0;
  const Parts parts = Split(x * Select(tiny, 0x1p64, 1.0), 0.5);
  return {parts.fraction, parts.exponent - Select(tiny, 64.0, 0.0)};
}

GAMMAD_FN F64 Clamp(F64 x, F64 lowest, F64 highest) {
  return Min(Max(x, lowest), highest);
}

// A polynomial with an even number of terms, as two chains of half the latency.
template <int kTerms, typename Pointer>
GAMMAD_FN F64 Polynomial(Pointer coefficients, F64 x) {
  const F64 square = x * x;
  F64 even = coefficients[kTerms - 2];
  F64 odd = coefficients[kTerms - 1];
  GAMMAD_UNROLL
  for (int i = kTerms - 4; i >= 0; i -= 2) {
    even = Fma(even, square, coefficients[i]);
    odd = Fma(odd, square, coefficients[i + 1]);
  }
  return Fma(odd, x, even);
}

// (log(1 + f) - f + f^2/2 - f^3/3) / f^4, for 1 + f in [kLogLower, 2
// kLogLower].
GAMMAD_FN F64 LogSeries(F64 f) {
  return Polynomial<sizeof(kLogSeries) / sizeof(double)>(kLogSeries, f);
}

// log((1 + f) 2^k), given series = LogSeries(f).
GAMMAD_FN F64 LogFromSeries(F64 f, F64 k, F64 series) {
  const F64 curve = Fma(Fma(series, f, kThird), f, -0.5);
  return Fma(k, kLn2High, f) + Fma(f * f, curve, k * kLn2Low);
}

// log(x 2^exponent) for positive normal x and whole |exponent| below 2^11.
// Error below 1.6 ulp.
GAMMAD_FN F64 Log(F64 x, F64 exponent) {
  const Parts parts = Split(x, kLogLower);
  const F64 f = parts.fraction - 1.0;
  return LogFromSeries(f, parts.exponent + exponent, LogSeries(f));
}

// Adding minus zero changes no number, so compilers leave it out.
GAMMAD_FN F64 Log(F64 x) { return Log(x, -0.0); }

// log(1 + r) for finite r above -1.
GAMMAD_FN F64 Log1p(F64 r) {
  const F64 u = r + 1.0;
  return Log(u) + (r - (u - 1.0)) / u;
}

// (exp(r) - 1 - r) / r^2 for |r| up to 0.3466.
GAMMAD_FN F64 ExpSeries(F64 r) {
  return Polynomial<sizeof(kExpSeries) / sizeof(double)>(kExpSeries, r);
}

// exp(t) for |t| up to 4096, with the fraction in [0.7, 1.42]. Error below
// 1.25 ulp.
GAMMAD_FN Parts ExpParts(F64 t) {
  const F64 k = RoundProduct(t, kLog2E);
  const F64 r = Fma(k, -kLn2Low, Fma(k, -kLn2High, t));
  return {Fma(Fma(ExpSeries(r), r, 1.0), r, 1.0), k};
}

// Whether u < exp(t), for u of at least 2^-92 and t up to 64.
GAMMAD_FN Mask BelowExp(F64 u, F64 t) {
  const Parts parts = ExpParts(NotFarBelow(t, -64.0));
  return u < parts.fraction * Pow2(parts.exponent);
}

// x 2^n rounded once, for x in [2^-256, 2^256] and whole n up to 1400.
GAMMAD_FN F64 ScaleByPow2(F64 x, F64 n) {
  const F64 bounded = NotFarBelow(n, -1400.0);
  const F64 first = RoundProduct(bounded, 0.5);
  return x * Pow2(first) * Pow2(bounded - first);
}
