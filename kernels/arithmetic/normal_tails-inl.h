// The upper tail of the standard normal distribution, from 0 on, and its
// inverse. docs/algorithm_special.md gives the formulas.

constexpr double kRootHalf = 0x1.6a09e667f3bcdp-1;

// The tail over exp(-t^2 / 2), for any t from 0 on.
GAMMAD_FN F64 NormalTailFactor(F64 t) {
  return Select(t == 0.0, 0.5, ScaledErfc(Min(t, 0x1p600) * kRootHalf) * 0.5);
}

GAMMAD_FN Wide NormalExponent(F64 t) {
  const Wide product = TwoProduct(t, t * -0.5);
  return Joined(product.high, product.low);
}

GAMMAD_FN Wide LogOfNormalTail(F64 t, F64 factor) {
  return Plus(NormalExponent(t), WideLog({factor, 0.0}));
}

// The product of the two tails, times 4, from which NormalPointNear serves.
// That is all but a thousandth of the distribution.
constexpr double kLeastNearProduct = 0x1p-9;

// `central` is the probability between 0 and the point. As in Giles (2011), the
// rest is a smooth function of that product's logarithm.
GAMMAD_FN F64 NormalPointNear(F64 central, F64 product) {
  return central * Polynomial<sizeof(kNormalPointSeries) / sizeof(double)>(
                       kNormalPointSeries, -3.125 - Log(product));
}

// The point beyond those, by two of Halley's steps.
GAMMAD_FN F64 NormalPointFar(Wide log_tail) {
  const F64 root = Sqrt(-log_tail.high) / kRootHalf;
  F64 t = NearNormalQuantile(Min(root, 0x1p32));
  GAMMAD_NO_UNROLL
  for (int i = 0; i < 2; ++i) {
    const F64 factor = NormalTailFactor(t);
    const F64 mills = factor * kRootTwoPi;
    const F64 step = Minus(LogOfNormalTail(t, factor), log_tail).high * mills;
    const F64 bend = Clamp(1.0 / mills - t, 0.0, 1.0);
    t = t + step / Fma(step * 0.5, bend, 1.0);
  }
  return Select(root < 0x1p32, t, root);
}
