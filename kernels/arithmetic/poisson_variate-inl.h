// The steps of a Poisson variate. Below a mean of 10 it is found by inversion.
// From there on it is Hormann's transformed rejection (1993), with an envelope
// that does cover the density, and probabilities in Loader's form (2000).
//
// binomial_variate-inl.h overloads each step for its own law of counts.

constexpr double kLeastMeanToReject = 10;

// An attempt fails at most 30% of the time, so all do with probability below
// 2^-111. The variate is then the mean, rounded down.
constexpr uint32_t kMaxCountAttempts = 64;

GAMMAD_FN uint32_t CountDraw(uint32_t attempt) { return 2 + attempt; }

struct PoissonMean {
  F64 mean;
  F64 b;  // For inversion, it is the probability of 0.
  F64 height;
  F64 squeeze;
};

// For any mean from 0 to infinity.
GAMMAD_FN PoissonMean PreparePoisson(F64 given) {
  PoissonMean p = {given + 0.0, 0.0, 0.0, 0.0};
  const Mask small = p.mean < kLeastMeanToReject;
  if (!All(small)) {
    p.b = Fma(2.53, Sqrt(p.mean), 0.931);
    p.height = (1.1328 / (p.b - 3.4) + 1.1239) * 1.01;
    p.squeeze = (0.9277 - 3.6224 / (p.b - 2.0)) * 0.98;
  }
  if (Any(small)) {
    const Parts none = ExpParts(-Min(p.mean, kLeastMeanToReject));
    p.b = Select(small, none.fraction * Pow2(none.exponent), p.b);
  }
  return p;
}

GAMMAD_FN F64 LastResort(const PoissonMean& p) { return RoundDown(p.mean); }

// The probability of i + 1 over that of i.
GAMMAD_FN F64 NextRatio(const PoissonMean& p, uint32_t i) {
  return p.mean * kReciprocals[i];
}

// The variate of each lane with a small mean, and 0 in the others.
template <typename Law>
GAMMAD_FN F64 InvertCount(const Law& p, U64 word) {
  const F64 u = UniformOf(word);
  F64 term = p.b;
  F64 sum = term;
  F64 k = 0.0;
  Mask going = And(u > sum, p.mean < kLeastMeanToReject);
  GAMMAD_NO_UNROLL
  for (uint32_t i = 0; i < 63 && Any(going); ++i) {
    term = term * NextRatio(p, i);
    const F64 next = sum + term;
    going = And(going, next > sum);
    k = Select(going, k + 1.0, k);
    sum = next;
    going = And(going, u > sum);
  }
  return k;
}

struct CountAttempt {
  F64 k;          // What the part gives.
  Mask squeezed;  // It is accepted without the full test.
  F64 distance;   // The count less the mean, which k may be too large to show.
  F64 v;
  F64 slope;
};

GAMMAD_FN CountAttempt ProposeCount(const PoissonMean& p, Words words) {
  const F64 u = UniformOf(words.first) - 0.5;
  const F64 v = UniformOf(words.second);
  const F64 r = 1.0 / (0.5 - Abs(u));
  const F64 a = Fma(0.02483, p.b, -0.059);
  const F64 base = RoundDown(p.mean);
  const F64 fraction = p.mean - base;
  const F64 step = RoundDown(Fma(Fma(a * 2.0, r, p.b), u, fraction + 0.43));
  const Mask infinite = p.mean == kInfinity;
  return {Select(infinite, kInfinity, base + step),
          Or(infinite, And(Not(Abs(u) > 0.43), v < p.squeeze)), step - fraction,
          v, Fma(a * r, r, p.b)};
}

// log(k!) - (k + 1/2) log(k) + k - log(2 pi) / 2, for k from 1 on.
GAMMAD_FN F64 StirlingError(F64 k) {
  const F64 r = 1.0 / k;
  const F64 s = r * r;
  const F64 series =
      r * Fma(s,
              Fma(s, Fma(s, Fma(s, 1.0 / 1188, -1.0 / 1680), 1.0 / 1260),
                  -1.0 / 360),
              1.0 / 12);
  if (!Any(k < 16.0)) return series;
  return Select(k < 16.0, Lookup(kStirlingErrors, Bits(k + 0x1p52) & 15U),
                series);
}

// k log(k / mean) - distance, without its cancellation.
GAMMAD_FN F64 Deviance(F64 mean, F64 k, F64 distance) {
  const F64 ratio = distance / mean;
  const Parts parts = Split(Max(ratio + 1.0, 0x1p-60), kLogLower);
  const Mask near = parts.exponent == 0.0;
  const F64 f = Select(near, ratio, parts.fraction - 1.0);
  const F64 series = LogSeries(f);
  return Select(near,
                distance * f *
                    Fma(f, Fma(f, Fma(f + 1.0, series, kThird), -1.0 / 6), 0.5),
                Fma(k, LogFromSeries(f, parts.exponent, series), -distance));
}

// The full test compares the logarithm of an attempt's level with its bound.
GAMMAD_FN F64 LevelOf(const PoissonMean& p, const CountAttempt& attempt) {
  const F64 w = attempt.v * p.height / attempt.slope;
  return Select(attempt.k == 0.0, w,
                w * Sqrt(Max(attempt.k, 1.0)) * kRootTwoPi);
}

GAMMAD_FN F64 PoissonBound(F64 mean, F64 count, F64 distance) {
  const F64 k = Max(count, 1.0);
  return -Select(count == 0.0, mean,
                 StirlingError(k) + Deviance(mean, k, distance));
}

GAMMAD_FN F64 BoundOf(const PoissonMean& p, const CountAttempt& attempt) {
  return PoissonBound(p.mean, attempt.k, attempt.distance);
}

GAMMAD_FN Mask IsPossible(const PoissonMean&, F64 k) { return k >= 0.0; }

// For an attempt that is not squeezed.
template <typename Law>
GAMMAD_FN Mask AcceptsCount(const Law& p, const CountAttempt& attempt) {
  return And(IsPossible(p, attempt.k),
             Log(LevelOf(p, attempt)) < BoundOf(p, attempt));
}
