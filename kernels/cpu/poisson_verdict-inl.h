// Foresees the outcome of a Poisson attempt's full test, at a fraction of its
// cost. The few close calls are left to that test, so no bit changes.

// For one mean: the full test accepts if v is below slope times k's entry.
class PoissonTable {
 public:
  static constexpr uint32_t kSize = 256;
  // It covers the roundings here and in the full test.
  static constexpr double kMargin = 1e-9;

  // Counts beyond the table are then very unlikely to pass.
  GAMMAD_METHOD static bool Serves(double mean) { return mean < 150; }

  HWY_NOINLINE const PoissonTable& For(const PoissonMean& p) {
    if (All(p.mean == mean_)) return *this;
    for (uint32_t i = 0; i < kSize; i += kLanes) {
      const F64 k = ToF64(Iota(i)) - 1.0;
      Store(Exp(PoissonBound(p.mean, k, k - p.mean)) /
                PoissonLevel(p, {k, false, 0.0, 1.0, 1.0}),
            entries_ + i);
    }
    // The first stands for all negative counts. The last is a bound for all
    // from its own on, and its sign keeps it from accepting any.
    entries_[0] = 0;
    entries_[kSize - 1] *= -1;
    double means[kLanes];
    Store(p.mean, means);
    mean_ = means[0];
    return *this;
  }

  GAMMAD_METHOD static F64 EntryOf(F64 k) {
    return FromBits(NearestIndex(k + 1.0, kSize - 1));
  }
  GAMMAD_METHOD F64 At(const double* entries) const {
    return FromBits(LookupAt(entries_, entries, ~uint64_t{0}));
  }

 private:
  double mean_ = 0;
  alignas(64) double entries_[kSize];
};

// For any means, the rest of this file estimates the test with one division.
// With h = v height and s = distance / (k + mean), the test accepts if
//
//   2 pi k h^2 < slope^2 exp(-2 (deviance + Stirling's error)).
//
// The deviance is distance s + 2 k (s^3/3 + s^5/5 + ...), as in Loader (2000).
// For |s| up to 0.8, the terms from s^9 on add up to at most 0.62 k |s|^9, and
// they have the sign of s. Stirling's error is within 1 / (360 k^3) below
// 1 / (12 k).

// It covers the exponential's polynomial, which is within 6e-5, and the
// roundings here and in the full test.
constexpr double kVerdictMargin = 2e-4;

// The exponent, and what the right side or the left is to be multiplied by for
// a certain verdict. Neither factor is positive where there is none.
struct PoissonEstimate {
  F64 exponent;
  F64 to_accept;
  F64 to_reject;
};

GAMMAD_FN PoissonEstimate EstimatePoisson(F64 mean, F64 k, F64 distance) {
  const F64 sum = k + mean;
  const F64 inverse = 1.0 / (k * sum);
  const F64 s = distance * k * inverse;
  const F64 r = sum * inverse;
  const F64 q = s * s;
  const F64 ksq = k * s * q;
  const F64 series = Fma(Fma(q, -4.0 / 7, -4.0 / 5), q, -4.0 / 3);
  const F64 exponent =
      Fma(ksq, series, Fma(distance * s, -2.0, r * (-1.0 / 6)));
  const F64 omitted = ksq * (q * q) * (q * 1.24);
  // Above 0.8, where the bound fails, k is 90 or more and it forbids accepting.
  const Mask known = And(And(k > 0.0, s > -0.8), mean < 0x1p100);
  const F64 sure = Select(known, 1 - kVerdictMargin, -kInfinity);
  return {Clamp(exponent, -700.0, 0.0), sure - Max(omitted, 0.0),
          Fma(r * r, r * (-1.0 / 180), sure + Min(omitted, 0.0))};
}

// For t from -700 to 0.
GAMMAD_FN F64 RoughExp(F64 t) {
  const F64 k = RoundProduct(t, kLog2E);
  const F64 r = Fma(k, -std::numbers::ln2, t);
  return Fma(Fma(Fma(r, 1.0 / 24, 1.0 / 6), r, 0.5), r * r, r + 1.0) * Pow2(k);
}

GAMMAD_FN F64 SquaredLevel(const PoissonMean& p,
                           const PoissonAttempt& attempt) {
  const F64 h = attempt.v * p.height;
  return h * h * (Abs(attempt.k) * (2 * std::numbers::pi));
}
