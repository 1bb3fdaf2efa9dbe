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

// One Newton step toward the t that has this probability between 0 and itself.
// Near 0, the tail's logarithm tells t only to within 1e-16.
GAMMAD_FN F64 PolishNearCentre(F64 t, F64 central) {
  const F64 u = t * t * -0.5;
  F64 sum = 0.0;
  GAMMAD_UNROLL
  for (int n = 12; n > 0; --n)
    sum = (sum + 1.0 / (2 * n + 1)) * (u * (1.0 / n));
  return t - Fma(t, sum, Fma(-central, kRootTwoPi, t)) * Exp(-u);
}

// For a tail of at most 1/2 that is above 0. `central` is 1/2 less the tail.
GAMMAD_FN F64 NormalQuantileOf(Wide log_tail, F64 central) {
  const F64 root = Sqrt(-log_tail.high) / kRootHalf;
  F64 t = Max(NearNormalQuantile(Min(root, 0x1p32)), 0.0);
  GAMMAD_NO_UNROLL
  for (int i = 0; i < 2; ++i) {
    const F64 factor = NormalTailFactor(t);
    const F64 mills = factor * kRootTwoPi;
    const F64 step = Minus(LogOfNormalTail(t, factor), log_tail).high * mills;
    const F64 bend = Clamp(1.0 / mills - t, 0.0, 1.0);
    t = Max(t + step / Fma(step * 0.5, bend, 1.0), 0.0);
  }
  const Mask near = central < 0.25;
  if (Any(near)) t = Select(near, PolishNearCentre(t, central), t);
  return Select(central > 0.0, Select(root < 0x1p32, t, root), 0.0);
}
