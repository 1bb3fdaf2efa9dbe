// Takes an accepted candidate g to gamma's f64 sample: the boost for shapes
// below 1, the scale, and log output. Only the last operation can underflow or
// overflow.

using Params = ParamsOf<F64>;

GAMMAD_FN Params PrepareParams(F64 shape, F64 scale) {
  const GammaShape prepared = PrepareShape(shape);
  const Parts parts = PartsOf(scale);
  return {prepared.d, prepared.c,     prepared.boost,
          scale,      parts.fraction, parts.exponent};
}

// log(u) for a word of the boost draw. A caller may have taken it already.
GAMMAD_FN F64 LogUniform(U64 word) { return Log(UniformOf(word)); }
GAMMAD_FN F64 LogUniform(F64 log_u) { return log_u; }

// log(u) / shape. The 2^64 keeps the reciprocal of a subnormal shape finite.
GAMMAD_FN F64 LogBoost(const Params& params, F64 log_u) {
  return log_u * 0x1p64 * params.boost;
}

GAMMAD_FN F64 ScaledSample(const Params& params, F64 g) {
  return g * params.scale;
}

GAMMAD_FN F64 ScaledLog(const Params& params, F64 g) {
  return Log(g * params.scale_fraction, params.scale_exponent);
}

// g u^(1 / shape) scale. Below exp(-2048), no scale lifts the result above 0.
GAMMAD_FN F64 BoostedSample(const Params& params, F64 g, F64 log_u) {
  const Parts boost = ExpParts(NotFarBelow(LogBoost(params, log_u), -2048.0));
  return ScaleByPow2(g * params.scale_fraction * boost.fraction,
                     boost.exponent + params.scale_exponent);
}

// The sample for a shape of at least 1.
GAMMAD_FN F64 Output(const Params& params, bool log, F64 g) {
  return log ? ScaledLog(params, g) : ScaledSample(params, g);
}

// The sample for any shape, given what LogUniform takes.
template <typename Boost>
GAMMAD_FN F64 Output(const Params& params, bool log, F64 g, Boost boost) {
  const Mask small = params.boost > 0.0;
  F64 plain = g;
  if (log || !All(small)) plain = Output(params, log, g);
  if (!Any(small)) return plain;
  const F64 log_u = LogUniform(boost);
  return Select(
      small,
      log ? plain + LogBoost(params, log_u) : BoostedSample(params, g, log_u),
      plain);
}

// The base of gamma and of its special cases, which use its own random words.
template <uint32_t kOperandCount>
struct WithGammasBits : Traits<0, kOperandCount, Effort::kLight> {
  using Params = ParamsOf<F64>;

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const GammaPart part =
        variates.Gamma({p.d, p.c, p.boost}, GammasOwnWords());
    return Output(p, log, part.g, part.log_u);
  }
};
