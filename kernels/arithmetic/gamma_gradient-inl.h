// How a gamma sample moves with its shape while its tails stay the same.

// log(x) - digamma(a + 1), and log(a) - digamma(a) for a large shape.
struct Digamma {
  F64 gap;
  F64 kappa;
};

GAMMAD_FN Digamma DigammaAt(F64 a, F64 log_x) {
  const Mask large = a >= kLargeShape;
  const F64 y = Select(large, a, a + kLargeShape);
  const F64 r = 1.0 / y;
  const F64 kappa = r * Fma(r, Polynomial<8>(kDigammaSeries, r * r), 0.5);
  F64 steps = -r;
  if (!All(large)) {
    F64 top = 0.0;
    F64 bottom = 1.0;
    GAMMAD_UNROLL
    for (uint32_t j = 1; j < 12; ++j) {
      const F64 c = a + (j + 0.0);
      top = Fma(top, c, bottom);
      bottom = bottom * c;
    }
    steps = Select(large, steps, top / bottom);
  }
  return {(log_x - Log(y)) + (kappa + steps), kappa};
}

// d log(x) / d log(a). The density cancels out of it, so x may have
// underflowed.
GAMMAD_FN F64 Elasticity(F64 a, F64 x, F64 log_x) {
  const Digamma digamma = DigammaAt(a, log_x);
  const Mask temme = IsNearMean(a, x);
  const Mask below = And(IsBelowMean(a, x), Not(temme));
  const Mask above = Not(Or(below, temme));
  F64 h = 0.0;
  if (Any(temme)) {
    const F64 mu = (x - a) / a;
    const Parts parts = Split(x / a, kLogLower);
    const Mask near = parts.exponent == 0.0;
    const F64 f = Select(near, mu, parts.fraction - 1.0);
    const F64 series = LogSeries(f);
    const F64 square =
        Select(near, Fma(Fma(series, f, kThird), f * -2.0, 1.0),
               (mu - LogFromSeries(f, parts.exponent, series)) * 2.0);
    const F64 eta =
        Select(near, mu, Select(mu < 0.0, -1.0, 1.0)) * Sqrt(square);
    h = 1.0 + TemmeSum(a, eta, [&](uint32_t m) GAMMAD_INLINE {
          return Fma(digamma.kappa, kTemmeSeries[m],
                     m < 2 ? 0.0 : kTemmeSeries[m < 2 ? 0 : m - 2] * -0.5);
        });
  }
  if (Any(below)) {
    const Ratio s = LowerSeries(a, x);
    h = Select(below, -(s.value() * (digamma.gap + s.log_slope())), h);
  }
  if (Any(above)) {
    const F64 unit = UnitNear(x + 64.0);
    const Ratio c = UpperFraction(a, x, unit, above);
    h = Select(
        above,
        c.value() * Pow2(-unit) * Fma(a, digamma.gap + c.log_slope(), 1.0), h);
  }
  return h;
}
