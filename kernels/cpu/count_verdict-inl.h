// Foresees the outcome of the full test of a count's attempt, at a fraction of
// its cost. The few close calls are left to that test, so no bit changes.

// What the CPU's loops need to know of a law of counts.
template <typename Law>
struct LawTraits;

template <>
struct LawTraits<PoissonMean> {
  using One = one::PoissonMean;
  static constexpr uint32_t kFields = 4;
  static constexpr uint32_t kFieldsToInvert = 2;
  // A CountTable starts here. It serves a law for which the counts beyond it
  // are very unlikely to pass.
  static constexpr double kFirstInTable = -1;
  static bool FitsTable(const One& p) { return p.mean < 150; }
};

template <>
struct LawTraits<BinomialLaw> {
  using One = one::BinomialLaw;
  static constexpr uint32_t kFields = 5;
  static constexpr uint32_t kFieldsToInvert = 4;
  static constexpr double kFirstInTable = -127;
  static bool FitsTable(const One& p) { return p.b < 90; }
};

constexpr uint32_t kMostLawFields = 5;

GAMMAD_FN F64 DistanceOf(const PoissonMean& p, F64 k) { return k - p.mean; }
GAMMAD_FN F64 DistanceOf(const BinomialLaw& p, F64 step) {
  return step - FractionOf(p);
}

// For one law: the full test accepts if v is below slope times k's entry.
class CountTable {
 public:
  static constexpr uint32_t kSize = 256;
  // It covers the roundings here and in the full test.
  static constexpr double kMargin = 1e-9;

  // `same` is what each lane of `p` holds.
  template <typename Law>
  HWY_NOINLINE const CountTable& For(const Law& p,
                                     const typename LawTraits<Law>::One& same) {
    std::array<double, kMostLawFields> fields = {};
    std::memcpy(fields.data(), &same, sizeof(same));
    if (std::exchange(fields_, fields) == fields) return *this;
    for (uint32_t i = 0; i < kSize; i += kLanes) {
      const F64 k = ToF64(Iota(i)) + LawTraits<Law>::kFirstInTable;
      const CountAttempt unit = {k, false, DistanceOf(p, k), 1.0, 1.0};
      const Mask possible = IsPossible(p, k);
      const F64 bound = Select(possible, BoundOf(p, unit), 0.0);
      Store(Select(possible, Exp(bound) / LevelOf(p, unit), 0.0), entries_ + i);
    }
    // Each of these is a bound for all beyond it, and its sign keeps it from
    // accepting any.
    entries_[0] *= -1;
    entries_[kSize - 1] *= -1;
    return *this;
  }

  template <typename Law>
  GAMMAD_METHOD static F64 EntryOf(F64 k) {
    return FromBits(NearestIndex(k - LawTraits<Law>::kFirstInTable, kSize - 1));
  }
  GAMMAD_METHOD F64 At(const double* entries) const {
    return FromBits(LookupAt(entries_, entries, ~uint64_t{0}));
  }

 private:
  std::array<double, kMostLawFields> fields_ = {};
  alignas(64) double entries_[kSize];
};

// For any means, the rest of this file estimates Poisson's test with one
// division, and the binomial's from two of those.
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
struct CountEstimate {
  F64 exponent;
  F64 to_accept;
  F64 to_reject;
};

GAMMAD_FN CountEstimate EstimatePoisson(F64 mean, F64 k, F64 distance) {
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

GAMMAD_FN CountEstimate EstimateOf(const PoissonMean& p, F64 k, F64 distance) {
  return EstimatePoisson(p.mean, k, distance);
}

// (1 - x) (1 - y) is at least 1 - x - y. The second margin covers what is left
// of Stirling's error for n.
GAMMAD_FN CountEstimate EstimateOf(const BinomialLaw& p, F64 step,
                                   F64 distance) {
  const CountEstimate a = EstimatePoisson(p.mean, Successes(p, step), distance);
  const CountEstimate b =
      EstimatePoisson(p.n - p.mean, Failures(p, step), -distance);
  return {Clamp(a.exponent + b.exponent + (1.0 / 6) / p.n, -700.0, 0.0),
          a.to_accept + b.to_accept - 1.0, a.to_reject + b.to_reject - 1.0};
}

// For t from -700 to 0.
GAMMAD_FN F64 RoughExp(F64 t) {
  const F64 k = RoundProduct(t, kLog2E);
  const F64 r = Fma(k, -std::numbers::ln2, t);
  return Fma(Fma(Fma(r, 1.0 / 24, 1.0 / 6), r, 0.5), r * r, r + 1.0) * Pow2(k);
}

// The test's left side, and what the exponential is multiplied by on its right.
struct Sides {
  F64 left;
  F64 right;
};

GAMMAD_FN Sides SidesOf(const PoissonMean& p, const CountAttempt& attempt) {
  const F64 h = attempt.v * p.height;
  return {h * h * (Abs(attempt.k) * (2 * std::numbers::pi)),
          attempt.slope * attempt.slope};
}

GAMMAD_FN Sides SidesOf(const BinomialLaw& p, const CountAttempt& attempt) {
  const F64 h = attempt.v * HeightOf(p);
  const F64 product = Successes(p, attempt.k) * Failures(p, attempt.k);
  return {h * h * (Abs(product) * (2 * std::numbers::pi)),
          attempt.slope * attempt.slope * p.n};
}
