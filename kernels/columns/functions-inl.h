// The functions of the models' language, for any arguments but NaN.
// docs/algorithm_models.md specifies them.

GAMMAD_FN F64 NotANumber() { return FromBits(0x7FF8000000000000U); }
GAMMAD_FN Mask IsNumber(F64 x) { return x == x; }  // NOLINT(misc-redundant-*)
GAMMAD_FN Mask IsWholeNumber(F64 x) { return RoundDown(x) == x; }

GAMMAD_FN F64 WithSignOf(F64 sign, F64 x) {
  return FromBits(Bits(Abs(x)) | (Bits(sign) & Bits(-0.0)));
}

// Gives a logarithm its values where x is not finite and above 0.
GAMMAD_FN F64 LogAtEnds(F64 x, F64 log) {
  return Select(x > 0.0, Select(x < kInfinity, log, kInfinity),
                Select(x == 0.0, -kInfinity, NotANumber()));
}

GAMMAD_FN F64 AnyLog(F64 x) {
  const Parts parts = PartsOf(x);
  return LogAtEnds(x, Log(parts.fraction, parts.exponent));
}

GAMMAD_FN F64 AnyLog1p(F64 x) {
  return Select(x == 0.0, x, LogAtEnds(x + 1.0, Log1p(x)));
}

GAMMAD_FN F64 Expm1(F64 x) {
  const Mask near = Abs(x) < 0.34375;
  const F64 series = Select(x == 0.0, x, Fma(x * x, ExpSeries(x), x));
  if (All(near)) return series;
  const WideParts power = WideExp({x, 0.0});
  return Select(near, series,
                Select(x < 700.0, Minus(power.wide(), {1.0, 0.0}).high,
                       Scaled(power.parts())));
}

// C's fmod, which is exact. Each round takes off at least 49 bits.
GAMMAD_FN F64 TruncatedRest(F64 a, F64 b) {
  const F64 divisor = Abs(b);
  const Mask defined = And(Abs(a) < kInfinity, divisor > 0.0);
  const Parts unit = PartsOf(divisor);
  F64 rest = Select(defined, Abs(a), 0.0);
  GAMMAD_NO_UNROLL
  for (uint32_t i = 0; i < 48 && Any(And(defined, rest >= divisor)); ++i) {
    const F64 step = Scaled(
        {unit.fraction, Max(PartsOf(rest).exponent - 50.0, unit.exponent)});
    const F64 less = Fma(-RoundDown(rest / step), step, rest);
    rest = Select(rest >= divisor, Select(less < 0.0, less + step, less), rest);
  }
  return Select(defined, WithSignOf(a, rest), NotANumber());
}

GAMMAD_FN Mask HasOtherSign(F64 rest, F64 b) {
  return Or(And(rest<0.0, b> 0.0), And(rest > 0.0, b < 0.0));
}

// These two have the bits of Python's % and //.
GAMMAD_FN F64 Modulo(F64 b, F64 rest) {
  return Select(HasOtherSign(rest, b), rest + b,
                Select(rest == 0.0, WithSignOf(b, 0.0), rest));
}

GAMMAD_FN F64 FloorDivide(F64 a, F64 b, F64 rest) {
  const F64 near = (a - rest) / b - Select(HasOtherSign(rest, b), 1.0, 0.0);
  const F64 whole = RoundDown(near);
  return Select(b == 0.0, a / b,
                Select(near == 0.0, WithSignOf(a / b, 0.0),
                       Select(near - whole > 0.5, whole + 1.0, whole)));
}

GAMMAD_FN Wide WideProduct(Wide a, Wide b) {
  const Wide product = TwoProduct(a.high, b.high);
  return Joined(product.high,
                Fma(a.high, b.low, Fma(a.low, b.high, product.low)));
}

// For a whole n from -64 to 64. A result that an f64 holds is exact.
GAMMAD_FN Parts WholePower(Parts x, F64 n) {
  Wide power = {1.0, 0.0};
  Wide square = {x.fraction, 0.0};
  F64 left = Abs(n);
  GAMMAD_NO_UNROLL
  for (uint32_t bit = 0; bit < 7 && Any(left > 0.0); ++bit) {
    const F64 halved = RoundDown(left * 0.5);
    power = SelectWide(halved * 2.0 < left, WideProduct(power, square), power);
    square = WideProduct(square, square);
    left = halved;
  }
  const F64 inverse = 1.0 / power.high;
  const F64 error = Fma(-inverse, power.low, Fma(-inverse, power.high, 1.0));
  return {Select(n < 0.0, Fma(error, inverse, inverse), power.high),
          x.exponent * n};
}

// It has IEEE 754's special cases.
GAMMAD_FN F64 Power(F64 x, F64 y) {
  if (All(y == 2.0)) return x * x;
  const F64 size = Abs(x);
  const Mask whole = IsWholeNumber(y);
  const Mask small = And(whole, Not(Abs(y) > 64.0));
  const Parts parts = PartsOf(size);
  Parts found = {1.0, 0.0};
  if (Any(small)) found = WholePower(parts, Select(small, y, 0.0));
  if (!All(small))
    found = SelectParts(small, found,
                        WideExp(WideTimes(WideLog(parts), y)).parts());
  const Mask ordinary = And(And(size > 0.0, size < kInfinity), Abs(y) < 0x1p80);
  const Mask grows = Or(And(size > 1.0, y > 0.0), And(size < 1.0, y < 0.0));
  F64 power = Select(ordinary, Scaled(found), Select(grows, kInfinity, 0.0));
  power = Select(y == 0.5, Sqrt(size), Select(y == 2.0, x * x, power));
  power = Select(Or(y == 0.0, size == 1.0), 1.0, power);
  const Mask odd = And(whole, Not(IsWholeNumber(y * 0.5)));
  return Select(And(And(x < 0.0, size < kInfinity), Not(whole)), NotANumber(),
                Select(odd, WithSignOf(x, power), power));
}
