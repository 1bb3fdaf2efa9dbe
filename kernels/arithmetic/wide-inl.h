// Numbers of about twice an f64's precision. A tail of 1e-300 has a logarithm
// whose last bit is worth 1e-13 of it, so logarithms of tails are kept in
// these.

struct Wide {
  F64 high;
  F64 low;
};

// a + b and its rounding error (Knuth).
GAMMAD_FN Wide TwoSum(F64 a, F64 b) {
  const F64 sum = a + b;
  const F64 from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

GAMMAD_FN Wide TwoProduct(F64 a, F64 b) {
  const F64 product = a * b;
  return {product, Fma(a, b, -product)};
}

GAMMAD_FN Wide SelectWide(Mask mask, Wide yes, Wide no) {
  return {Select(mask, yes.high, no.high), Select(mask, yes.low, no.low)};
}

// For a `low` that is the smaller. An infinite `high` stays what it is.
GAMMAD_FN Wide Joined(F64 high, F64 low) {
  const F64 sum = high + low;
  return SelectWide(Abs(sum) < kInfinity, {sum, low - (sum - high)},
                    {high, 0.0});
}

GAMMAD_FN Wide Plus(Wide a, Wide b) {
  const Wide sum = TwoSum(a.high, b.high);
  return Joined(sum.high, sum.low + (a.low + b.low));
}

GAMMAD_FN Wide Minus(Wide a, Wide b) { return Plus(a, {-b.high, -b.low}); }

GAMMAD_FN Wide WideTimes(Wide a, F64 b) {
  const Wide product = TwoProduct(a.high, b);
  return Joined(product.high, Fma(a.low, b, product.low));
}

GAMMAD_FN Wide WideOver(Wide a, F64 b) {
  const F64 quotient = a.high / b;
  return Joined(quotient, (Fma(-quotient, b, a.high) + a.low) / b);
}

// Of a positive number whose fraction is normal. Its error is below 1e-17.
GAMMAD_FN Wide WideLog(Parts x) {
  const Parts parts = Split(x.fraction, kLogLower);
  const F64 k = parts.exponent + x.exponent;
  const F64 f = parts.fraction - 1.0;
  const Wide square = TwoProduct(f, f);
  const F64 cubic = square.high * f * Fma(LogSeries(f), f, kThird);
  const Wide head = TwoSum(f, square.high * -0.5);
  const Wide sum = TwoSum(k * kLn2High, head.high);
  return Joined(sum.high, (head.low + sum.low) +
                              Fma(k, kLn2Low, Fma(square.low, -0.5, cubic)));
}

// The same for a finite x, which gives minus infinity from 0 down.
GAMMAD_FN Wide LogOfWide(Wide x) {
  const Wide log = Plus(WideLog(PartsOf(x.high)), {x.low / x.high, 0.0});
  return SelectWide(x.high > 0.0, log, {-kInfinity, 0.0});
}

struct WideParts {
  GAMMAD_METHOD Parts parts() const { return {fraction.high, exponent}; }

  // For a number of up to 2^1023. It is 0 below 2^-1022.
  GAMMAD_METHOD Wide wide() const {
    const F64 power = Pow2(Max(exponent, -1023.0));
    return {fraction.high * power, fraction.low * power};
  }

  Wide fraction;
  F64 exponent;
};

// For any t. Beyond 4096 it takes that, with t's sign.
GAMMAD_FN WideParts WideExp(Wide t) {
  const F64 near = Clamp(t.high, -4096.0, 4096.0);
  const F64 k = RoundProduct(near, kLog2E);
  const Wide r = TwoSum(Fma(k, -kLn2High, near),
                        Fma(k, -kLn2Low, Select(near == t.high, t.low, 0.0)));
  const Wide head = TwoSum(1.0, r.high);
  const F64 rest =
      Fma(r.high * r.high, ExpSeries(r.high), Fma(r.low, r.high, r.low));
  return {Joined(head.high, head.low + rest), k};
}

// log(1 - p).
GAMMAD_FN Wide LogOfRest(Wide p) { return LogOfWide(Minus({1.0, 0.0}, p)); }
