// The tails of a gamma distribution, at scale 1. Each of four regions computes
// one of the two tails, which is never much above 1/2 there.
// docs/algorithm_special.md gives the formulas.

constexpr double kLargeShape = 12;
constexpr uint32_t kSeriesTerms = 42;
constexpr uint32_t kTemmeTerms = sizeof(kTemmeSeries) / sizeof(double);
// The continued fraction runs in rounds of 8 levels.
constexpr uint32_t kFractionRounds = 11;

// x times the density is a * norm * exp(a (log x - log_pivot) - (x - pivot)).
struct TailShape {
  F64 a;
  F64 excess;  // (1 / gamma(1 + a) - 1) / a, for a below 1.
  F64 norm;
  F64 pivot;  // A large shape, and otherwise 0.
  Wide log_pivot;
};

GAMMAD_FN TailShape PrepareTails(F64 a) {
  const Mask large = a >= kLargeShape;
  TailShape shape = {a, 0.0, 0.0, Select(large, a, 0.0), {0.0, 0.0}};
  if (!All(large)) {
    const F64 whole = Select(large, 0.0, RoundDown(a));
    const F64 rest = a - whole;
    shape.excess =
        (1.0 - rest) * Polynomial<sizeof(kGammaSeries) / sizeof(double)>(
                           kGammaSeries, rest - 0.5);
    F64 product = 1.0;
    GAMMAD_NO_UNROLL
    for (int j = 1; j < 12 && Any(whole >= j + 0.0); ++j)
      product = product * Select(whole >= j + 0.0, rest + (j + 0.0), 1.0);
    shape.norm = Fma(rest, shape.excess, 1.0) / product;
  }
  if (Any(large)) {
    const F64 r = 1.0 / a;
    const F64 stirling = r * Polynomial<8>(kStirlingSeries, r * r);
    shape.norm =
        Select(large, ExpParts(-stirling).fraction / (Sqrt(a) * kRootTwoPi),
               shape.norm);
    shape.log_pivot = SelectWide(large, WideLog({a, 0.0}), shape.log_pivot);
  }
  return shape;
}

// A finite x above 0. It may have underflowed, where its logarithm has not.
struct Point {
  F64 x;
  Wide log;
};

// Any x that is not such a point gives one that is harmless.
GAMMAD_FN Point PointAt(F64 x, F64 scale) {
  F64 near = Clamp(x, kSmallest, kLargest);
  Parts parts = PartsOf(near);
  // The logarithm would wait for a division that changes no bit.
  if (!All(scale == 1.0)) {
    near = Min(near / scale, kLargest);
    parts = Over(parts, PartsOf(scale));
  }
  return {near, WideLog(parts)};
}

GAMMAD_FN Mask IsNearMean(F64 a, F64 x) {
  return And(a >= kLargeShape, And(x >= a * 0.3, Not(x > a * 2.35)));
}

GAMMAD_FN Mask IsBelowMean(F64 a, F64 x) { return x < Max(a + 0.5, 1.5); }

// Each range of shapes has 8 regions. This is the first of them.
GAMMAD_FN F64 FirstRegionOf(F64 a) {
  return Select(a < 1.0, 0.0,
                Select(a < 4.0, 8.0, Select(a < kLargeShape, 16.0, 24.0)));
}

// The continued fraction is the deeper, the smaller x is.
GAMMAD_FN F64 RegionAt(F64 a, F64 x) {
  const F64 above = Select(x < 3.0, 2.0, Select(x < 6.0, 3.0, 4.0));
  return FirstRegionOf(a) +
         Select(IsNearMean(a, x), 0.0, Select(IsBelowMean(a, x), 1.0, above));
}

// The argument of the density's exponential.
GAMMAD_FN Wide DensityExponent(const TailShape& shape, const Point& at) {
  const Wide distance = TwoSum(at.x, -shape.pivot);
  const Wide far =
      Minus(WideTimes(Minus(at.log, shape.log_pivot), shape.a), distance);
  const F64 mu = distance.high / shape.a;
  const Mask near = And(shape.a >= kLargeShape,
                        And(mu > kLogLower - 1, mu < 2 * kLogLower - 1));
  if (!Any(near)) return far;
  const F64 mu_low = Fma(-mu, shape.a, distance.high) / shape.a;
  const Wide curve = TwoSum(-0.5, mu * Fma(LogSeries(mu), mu, kThird));
  const Wide square = WideTimes({mu, mu_low}, distance.high);
  const F64 rest = square.high * Fma(mu_low, kThird, curve.low);
  return SelectWide(near, Plus(WideTimes(square, curve.high), {rest, 0.0}),
                    far);
}

// The exponent of a power of two that is about x, and whose inverse is normal.
GAMMAD_FN F64 UnitNear(F64 x) { return Min(Split(x, 0.5).exponent, 1020.0); }

// Temme's uniform expansion, by the backward recurrence of Gil, Segura and
// Temme (2012). coefficient(m) is that of eta^m in the integrand.
template <typename Coefficient>
GAMMAD_FN F64 TemmeSum(F64 a, F64 eta, Coefficient coefficient) {
  const F64 r = 1.0 / a;
  F64 later = 0.0;
  F64 last = 0.0;
  F64 sum = 0.0;
  GAMMAD_UNROLL_FULLY
  for (uint32_t m = kTemmeTerms - 1; m != 0; --m) {
    const F64 b = Fma(r * (m + 1.0), last, coefficient(m));
    last = later;
    later = b;
    sum = Fma(sum, eta, b);
  }
  return sum;
}

// exp(z^2) erfc(z) for z from 0 on.
GAMMAD_FN F64 ScaledErfc(F64 z) {
  return Polynomial<sizeof(kErfcSeries) / sizeof(double)>(
             kErfcSeries, (z - 4.0) / (z + 4.0)) /
         (z + 0.5);
}

// A ratio that was built without dividing, and the derivatives of its two sides
// by the shape.
struct Ratio {
  GAMMAD_METHOD F64 value() const { return top / bottom; }
  GAMMAD_METHOD F64 log_slope() const {
    return top_slope / top - bottom_slope / bottom;
  }

  F64 top;
  F64 bottom;
  F64 top_slope;
  F64 bottom_slope;
};

// 1 + x / (a + 1) + x^2 / ((a + 1) (a + 2)) + ...
GAMMAD_FN Ratio LowerSeries(F64 a, F64 x) {
  const F64 unit = Pow2(-UnitNear(a + 16.0));
  const F64 scaled_a = a * unit;
  const F64 scaled_x = x * unit;
  Ratio s = {1.0, 1.0, 0.0, 0.0};
  GAMMAD_UNROLL_FULLY
  for (uint32_t n = kSeriesTerms; n != 0; --n) {
    const F64 c = Fma(unit, n + 0.0, scaled_a);
    s.bottom_slope = Fma(s.bottom_slope, c, s.bottom * unit);
    s.bottom = s.bottom * c;
    s.top_slope = Fma(scaled_x, s.top_slope, s.bottom_slope);
    s.top = Fma(scaled_x, s.top, s.bottom);
  }
  return s;
}

// Legendre's continued fraction for the upper tail over x times the density, in
// units of 2^-exponent. It runs backward, from a depth that suits each lane.
GAMMAD_FN Ratio UpperFraction(F64 a, F64 x, F64 exponent, Mask wanted) {
  const F64 unit = Pow2(-exponent);
  const F64 scaled_a = a * unit;
  const F64 distance = (x - a) * unit;
  const F64 depth = 100.0 / x + (Min(a, kLargeShape) + 13.0);
  Ratio c = {0.0, 1.0, 0.0, 0.0};
  GAMMAD_NO_UNROLL
  for (uint32_t round = kFractionRounds; round != 0; --round) {
    const Mask begun =
        And(wanted, depth > static_cast<double>((round - 1) * 8));
    if (!Any(begun)) continue;
    F64 level = unit * static_cast<double>(round * 8);
    GAMMAD_UNROLL
    for (int i = 0; i < 8; ++i) {
      const F64 b = Fma(level, 2.0, -unit) + distance;
      const F64 alpha = level * (scaled_a - level);
      const F64 pull = unit * Fma(level, c.top, -c.bottom);
      c = {c.bottom, Fma(b, c.bottom, alpha * c.top), c.bottom_slope,
           Fma(b, c.bottom_slope, Fma(alpha, c.top_slope, pull))};
      level = level - unit;
    }
    c = {Select(begun, c.top, 0.0), Select(begun, c.bottom, 1.0),
         Select(begun, c.top_slope, 0.0), Select(begun, c.bottom_slope, 0.0)};
  }
  return c;
}

// The upper tail over a, for a below 1, x below 1.5, and x^a from 1/2 on.
GAMMAD_FN F64 UpperSeries(const TailShape& shape, const Point& at) {
  F64 top = 0.0;
  F64 bottom = 1.0;
  GAMMAD_UNROLL_FULLY
  for (uint32_t n = 22; n != 0; --n) {
    const F64 c = shape.a + (n + 0.0);
    top = Fma(at.x * -kReciprocals[n] * c, top, bottom);
    bottom = bottom * c;
  }
  const F64 h = shape.a * at.log.high * 0.5;
  const F64 half_growth = Fma(ExpSeries(h), h, 1.0);
  const F64 growth = half_growth * Fma(h * 0.5, half_growth, 1.0);
  const F64 power = Fma(h * 2.0, growth, 1.0);
  return Fma(-at.log.high, growth,
             power * Fma(shape.norm * at.x, top / bottom, -shape.excess));
}

// One of the two tails, which is factor * exp(exponent).
struct Tail {
  GAMMAD_METHOD F64 value() const {
    return Scaled(Times(WideExp(exponent).parts(), factor));
  }

  Mask upper;
  Wide exponent;
  Parts factor;
  F64 density_exponent;  // `exponent` is either this, or 0.
};

GAMMAD_FN Tail TailAt(const TailShape& shape, const Point& at) {
  const F64 a = shape.a;
  const Wide exponent = DensityExponent(shape, at);
  const Mask temme = IsNearMean(a, at.x);
  const Mask small = And(And(a < 1.0, at.x < 1.5), a * at.log.high > -0.6932);
  const Mask below = And(IsBelowMean(a, at.x), Not(Or(temme, small)));
  const Mask above = Not(Or(below, Or(temme, small)));
  Tail tail = {Not(Or(below, And(temme, at.x < a))),
               SelectWide(small, {0.0, 0.0}, exponent),
               {1.0, 0.0},
               exponent.high};
  const auto take = [&](Mask region, Parts factor) GAMMAD_INLINE {
    tail.factor = SelectParts(region, factor, tail.factor);
  };
  if (Any(temme)) {
    const F64 z = Sqrt(Min(Abs(exponent.high), kLargest));
    const F64 sign = Select(tail.upper, 1.0, -1.0);
    const F64 sum =
        TemmeSum(a, sign * z * Sqrt(2.0 / a),
                 [](uint32_t m) GAMMAD_INLINE { return F64(kTemmeSeries[m]); });
    take(temme, {Fma(sign * shape.norm, sum, ScaledErfc(z) * 0.5), 0.0});
  }
  if (Any(small)) take(small, Times(PartsOf(a), {UpperSeries(shape, at), 0.0}));
  if (Any(below)) take(below, {shape.norm * LowerSeries(a, at.x).value(), 0.0});
  if (Any(above)) {
    const F64 unit = UnitNear(at.x + 64.0);
    take(above, Times(PartsOf(a),
                      {shape.norm * UpperFraction(a, at.x, unit, above).value(),
                       -unit}));
  }
  return tail;
}

// The logarithms of both tails at one point.
struct LogTails {
  Wide lower;
  Wide upper;
};

// From one of them, or from its logarithm.
GAMMAD_FN LogTails BothTails(Mask upper, Wide tail, Wide log) {
  const Wide other = LogOfRest(tail);
  return {SelectWide(upper, other, log), SelectWide(upper, log, other)};
}

GAMMAD_FN LogTails BothTails(Mask upper, Wide log) {
  return BothTails(upper, WideExp(log).wide(), log);
}

// Below this logarithm of x, the lower tail is x^a / gamma(1 + a).
constexpr double kLogOfTiny = -45;

// There, the lower tail's logarithm over a is log(x) - log_pivot + this.
GAMMAD_FN F64 PowerLawOffset(const TailShape& shape) {
  const Mask small = shape.a < 1.0;
  const F64 rest = Select(small, shape.a * shape.excess, 0.0);
  const F64 norm = Select(small, rest + 1.0, shape.norm);
  const F64 log =
      Log(norm) + Select(small, (rest - (norm - 1.0)) / norm, shape.pivot);
  return Select(shape.a < 0x1p-60, shape.excess, log / shape.a);
}
