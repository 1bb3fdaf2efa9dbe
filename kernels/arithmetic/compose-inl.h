// Puts a sample together. Powers of two and exponentials are applied last, so a
// result may be 0 or infinite, but is never NaN.

// The number, rounded once, for a fraction that is 0 or within 2^256 of 1.
GAMMAD_FN F64 Scaled(Parts x) {
  return ScaleByPow2(x.fraction, Min(x.exponent, 1400.0));
}

// x exp(t), for any t.
GAMMAD_FN Parts TimesExp(Parts x, F64 t) {
  if (All(t == 0.0)) return x;
  const Parts factor = ExpParts(Clamp(t, -4096.0, 4096.0));
  return {x.fraction * factor.fraction, x.exponent + factor.exponent};
}

GAMMAD_FN F64 Exp(F64 t) { return Scaled(TimesExp({1.0, 0.0}, t)); }

// x exp(t) as one number, or its logarithm.
GAMMAD_FN F64 Compose(Parts x, F64 t, bool log) {
  if (log) return Log(x.fraction, x.exponent) + t;
  return Scaled(TimesExp(x, t));
}

GAMMAD_FN Parts Times(Parts a, Parts b) {
  return {a.fraction * b.fraction, a.exponent + b.exponent};
}

GAMMAD_FN Parts Over(Parts a, Parts b) {
  return {a.fraction / b.fraction, a.exponent - b.exponent};
}

GAMMAD_FN Parts SelectParts(Mask mask, Parts yes, Parts no) {
  return {Select(mask, yes.fraction, no.fraction),
          Select(mask, yes.exponent, no.exponent)};
}

// The shape that so many degrees of freedom stand for.
GAMMAD_FN F64 Half(F64 df) { return Max(df * 0.5, kSmallest); }
