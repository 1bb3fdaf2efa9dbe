// The steps of a binomial variate whose chance is at most 1/2. They are those
// of poisson_variate-inl.h, with Hormann's binomial envelope (1993). Its
// probabilities are those of two Poisson counts, given that their sum is n.
//
// The part gives a step from BaseOf its law. An f64 may not hold the successes,
// and the failures would then be rounded twice.

struct BinomialLaw {
  F64 mean;
  F64 b;      // For inversion, it is the probability of 0.
  F64 ratio;  // 1 / b. For inversion, it is the odds of a success.
  F64 n;
  F64 chance;
};

// log_miss() gives Log1p(-chance).
template <typename LogMiss>
GAMMAD_FN BinomialLaw PrepareBinomial(F64 n, F64 chance, LogMiss log_miss) {
  BinomialLaw p = {n * chance, 0.0, 0.0, n + 0.0, chance};
  const Mask small = p.mean < kLeastMeanToReject;
  if (!All(small)) p.b = Fma(2.53, Sqrt(Fma(-p.mean, chance, p.mean)), 1.15);
  p.ratio = Select(small, chance, 1.0) / Select(small, 1.0 - chance, p.b);
  if (Any(small)) {
    const Parts none = ExpParts(Max(n * log_miss(), -64.0));
    p.b = Select(small, none.fraction * Pow2(none.exponent), p.b);
  }
  return p;
}

GAMMAD_FN BinomialLaw PrepareBinomial(F64 n, F64 chance) {
  return PrepareBinomial(n, chance,
                         [&]() GAMMAD_INLINE { return Log1p(-chance); });
}

GAMMAD_FN F64 BaseOf(const BinomialLaw& p) {
  return Select(p.mean < kLeastMeanToReject, 0.0, RoundDown(p.mean));
}

// The successes, or if `flipped` the failures. Either is rounded once.
GAMMAD_FN F64 BinomialCount(const BinomialLaw& p, F64 step, Mask flipped) {
  const F64 base = BaseOf(p);
  const F64 others = p.n - base;
  return Select(flipped, others + (((p.n - others) - base) - step),
                base + step);
}

GAMMAD_FN F64 LastResort(const BinomialLaw&) { return 0.0; }

GAMMAD_FN F64 NextRatio(const BinomialLaw& p, uint32_t i) {
  return (p.n - static_cast<double>(i)) * (p.ratio * kReciprocals[i]);
}

// The rest is for means that are not small.

// What n times the chance has beyond the base.
GAMMAD_FN F64 FractionOf(const BinomialLaw& p) {
  return (p.mean - RoundDown(p.mean)) + Fma(p.n, p.chance, -p.mean);
}

GAMMAD_FN CountAttempt ProposeCount(const BinomialLaw& p, Words words) {
  const F64 u = UniformOf(words.first) - 0.5;
  const F64 v = UniformOf(words.second);
  const F64 r = 1.0 / (0.5 - Abs(u));
  const F64 a = Fma(0.0248, p.b, Fma(0.01, p.chance, -0.0873));
  const F64 fraction = FractionOf(p);
  const F64 step = RoundDown(Fma(Fma(a * 2.0, r, p.b), u, fraction + 0.5));
  return {step, And(Not(Abs(u) > 0.43), v < Fma(-4.2, p.ratio, 0.92)),
          step - fraction, v, Fma(a * r, r, p.b)};
}

GAMMAD_FN F64 HeightOf(const BinomialLaw& p) {
  return Fma(2.035, p.ratio, 1.129);
}
GAMMAD_FN F64 Successes(const BinomialLaw& p, F64 step) {
  return RoundDown(p.mean) + step;
}
GAMMAD_FN F64 Failures(const BinomialLaw& p, F64 step) {
  return (p.n - RoundDown(p.mean)) - step;
}

GAMMAD_FN Mask IsPossible(const BinomialLaw& p, F64 step) {
  return And(Successes(p, step) >= 0.0, Failures(p, step) >= 0.0);
}

GAMMAD_FN F64 LevelOf(const BinomialLaw& p, const CountAttempt& attempt) {
  const F64 w = attempt.v * HeightOf(p) / attempt.slope;
  const F64 product = Successes(p, attempt.k) * Failures(p, attempt.k);
  return Select(product > 0.0, w * Sqrt(Abs(product) / p.n) * kRootTwoPi, w);
}

GAMMAD_FN F64 BoundOf(const BinomialLaw& p, const CountAttempt& attempt) {
  return (PoissonBound(p.mean, Successes(p, attempt.k), attempt.distance) +
          PoissonBound(p.n - p.mean, Failures(p, attempt.k),
                       -attempt.distance)) +
         StirlingError(p.n);
}

// The Params and the Sample of a distribution that is one such variate.
struct OfBinomialCounts {
  struct Params {
    BinomialLaw law;
    F64 lean;  // If it is above 0, the law is that of the failures.
  };

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates, bool) {
    return BinomialCount(p.law, variates.Count(p.law, 0), p.lean > 0.0);
  }
};
