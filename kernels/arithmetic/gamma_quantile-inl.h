// The point at which a gamma distribution has given tails, at scale 1.

// Up to shape 1e15, no case that was tried needs more than 3.
constexpr uint32_t kMostHalleySteps = 8;

// The normal quantile to 4.5e-4, where t is sqrt(-2 log(tail)) (Hastings,
// 1955).
GAMMAD_FN F64 NearNormalQuantile(F64 t) {
  return t - Fma(Fma(0.010328, t, 0.802853), t, 2.515517) /
                 Fma(Fma(Fma(0.001308, t, 0.189269), t, 1.432788), t, 1.0);
}

// A first guess from Temme's inversion, for a shape from 1 on. `log_tail` is of
// the smaller tail.
GAMMAD_FN F64 TemmeGuess(F64 a, Mask upper, F64 log_tail) {
  const F64 z = NearNormalQuantile(Sqrt(log_tail * -2.0));
  const F64 plain = Select(upper, z, -z) / Sqrt(a);
  const F64 eta = plain - 1.0 / (a * Fma(plain, 0.25, 3.0));
  const F64 near =
      Fma(Fma(Fma(Fma(eta, -1.0 / 270, 1.0 / 36), eta, kThird), eta, 1.0), eta,
          1.0);
  const F64 y = Fma(eta * 0.5, eta, 1.0);
  const F64 log_y = Log(y);
  return a * Select(eta < 1.5, near, y + log_y + log_y / (y - 0.45));
}

// The logarithm of a step of Halley's method in log(x), and whether it is the
// last.
struct HalleyStep {
  F64 size;
  Mask last;
};

// `log_density` is that of a * norm.
GAMMAD_FN HalleyStep StepToward(const TailShape& shape, F64 log_density,
                                Mask upper, Wide target, F64 x) {
  const Tail tail = TailAt(shape, {x, WideLog({x, 0.0})});
  const Wide log_factor = WideLog(tail.factor);
  Wide log = Plus(tail.exponent, log_factor);
  F64 log_slope =
      Select(tail.exponent.high == 0.0, tail.density_exponent, 0.0) -
      log_factor.high;
  const Mask direct = Or(And(upper, tail.upper), Not(Or(upper, tail.upper)));
  if (!All(direct)) {
    const F64 other = Log1p(-tail.value());
    log = SelectWide(direct, log, {other, 0.0});
    log_slope = Select(direct, log_slope, tail.density_exponent - other);
  }
  const F64 slope = Select(upper, -1.0, 1.0) *
                    Exp(Clamp(log_slope + log_density, -700.0, 709.0));
  const F64 newton = Clamp(Minus(target, log).high / slope, -1.0, 1.0);
  // Far out, the exact form of the curvature cancels.
  const F64 curvature =
      Select(log.high < -1e6, x / (x - shape.a), (shape.a - x) - slope);
  const F64 bend = newton * curvature;
  return {Clamp(newton / Clamp(Fma(bend, 0.5, 1.0), 0.5, 2.0), -0.34, 0.34),
          Abs(newton) * Fma(bend, bend, newton * newton) < 1e-17};
}

struct Quantile {
  Parts x;
  // Where x is tiny, its logarithm, which may be below what `x` can hold.
  Mask tiny;
  F64 tiny_log;
};

// For tails that are both above 0.
GAMMAD_FN Quantile QuantileOf(const TailShape& shape, const LogTails& tails) {
  const F64 a = shape.a;
  const Wide power_law = Minus(Plus(WideOver(tails.lower, a), shape.log_pivot),
                               {PowerLawOffset(shape), 0.0});
  const Mask tiny = power_law.high < kLogOfTiny;
  const Parts least = WideExp(power_law).parts();
  if (All(tiny)) return {least, tiny, power_law.high};

  const Mask upper = tails.upper.high < tails.lower.high;
  const Wide smaller = SelectWide(upper, tails.upper, tails.lower);
  const Wide target = SelectWide(smaller.high < -1e300, {-1e300, 0.0}, smaller);
  const Parts density = Times(PartsOf(a), {shape.norm, 0.0});
  const F64 log_density = Log(density.fraction, density.exponent);

  F64 x = Scaled(least);
  const F64 r = x / (a + 1.0);
  const Mask low = r < 0.2;
  x = Fma(x * r, Fma(r, 1.5, 1.0), x);
  if (Any(And(a < 1.0, Not(low)))) {
    const F64 y = Clamp(log_density - tails.upper.high, 0.0, 1e300);
    x = Select(low, x,
               Max(y - (1.0 - a) * Fma(Log(y + 1.0), 0.85, -0.25), 0.2));
  }
  const Mask temme = Not(Or(a < 1.0, low));
  if (Any(temme)) x = Select(temme, TemmeGuess(a, upper, target.high), x);

  // At such a shape, neighbouring f64s lie too many deviations apart to
  // iterate.
  Mask done = Or(tiny, And(a > 1e28, Abs(x - a) < a * 1e-3));
  x = Select(tiny, 1.0, Min(x, kLargest));
  GAMMAD_NO_UNROLL
  for (uint32_t i = 0; i < kMostHalleySteps && !All(done); ++i) {
    const HalleyStep step = StepToward(shape, log_density, upper, target, x);
    const F64 growth = step.size * Fma(ExpSeries(step.size), step.size, 1.0);
    x = Select(done, x, Min(Fma(x, growth, x), kLargest));
    done = Or(done, step.last);
  }
  return {SelectParts(tiny, least, Split(x, 0.5)), tiny, power_law.high};
}
