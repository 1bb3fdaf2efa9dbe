// Gamma, by Marsaglia and Tsang's rejection method (2000), cut into a
// branch-free first step that settles most samples and a retry step for the
// rest.
//
// With x normal and y = c x, the candidate d (1 + y)^3 is accepted with
// probability exp(3 d R(y)), where R(y) = log(1 + y) - y + y^2/2 - y^3/3.

using Params = ParamsOf<F64>;

// An attempt fails at most 5.1% of the time, so all do with probability below
// 2^-137. The candidate is then d.
constexpr uint32_t kMaxAttempts = 32;

// From this d on, y stays above -0.28 even in the normal's far tail.
constexpr double kLargeD = 256;

// For a finite positive shape and scale, subnormal ones included.
GAMMAD_FN Params PrepareParams(F64 shape, F64 scale) {
  const Mask small = shape < 1.0;
  const F64 d = shape + Select(small, 2 * kThird, -kThird);
  const Mask tiny = scale < 1.0;
  const Parts parts = Split(scale * Select(tiny, 0x1p64, 1.0), 0.5);
  F64 boost = 0.0;
  if (Any(small)) boost = Select(small, 1.0 / (shape * 0x1p64), 0.0);
  return {
      d,     1.0 / (3.0 * Sqrt(d)), boost,
      scale, parts.fraction,        parts.exponent - Select(tiny, 64.0, 0.0)};
}

// d (1 + y)^3 as a product: does not cancel as y nears -1.
GAMMAD_FN F64 CubeByProduct(F64 d, F64 y) {
  const F64 once = Fma(d, y, d);
  const F64 twice = Fma(once, y, once);
  return Fma(twice, y, twice);
}

// d (1 + y)^3 as a sum: keeps the low bits of a small y.
GAMMAD_FN F64 CubeBySum(F64 d, F64 y) {
  return Fma(d * y, Fma(y, y + 3.0, 3.0), d);
}

// Which of the two a loop's shapes take, if it knows that when it is compiled.
enum class Cube { kEither, kByProduct, kBySum };

template <Cube kCube = Cube::kEither>
GAMMAD_FN F64 Candidate(F64 d, F64 y) {
  if (kCube == Cube::kByProduct) return CubeByProduct(d, y);
  if (kCube == Cube::kBySum) return CubeBySum(d, y);
  const Mask large = d >= kLargeD;
  if (!Any(large)) return CubeByProduct(d, y);
  if (All(large)) return CubeBySum(d, y);
  return Select(large, CubeBySum(d, y), CubeByProduct(d, y));
}

// Where a sample stands. An open sample keeps its attempt's word in the place
// of its value, so a block needs one array.
struct Step {
  Mask done;
  F64 value_or_word;
};

// Whether the word alone is enough to accept the attempt. By convexity,
// -3 d R(y) <= (x y)^2 (1 + y/5) / (12 (1 + y)), which tightens with the shape.
GAMMAD_FN Mask IsSqueezed(const Params& params, const Normal& normal,
                          U64 word) {
  constexpr double kSqueeze = 0x1p18 / 12;  // The prefix is in units of 2^-18.
  const F64 y = normal.x * params.c;
  const F64 xy = normal.x * y;
  const F64 prefix = SmallToF64(word & kPrefixMask);
  const Mask squeezed =
      xy * xy * Fma(y, kSqueeze / 5, kSqueeze) < Fma(prefix, y, prefix);
  return And(normal.accepted, squeezed);
}

template <Cube kCube = Cube::kEither>
GAMMAD_FN Step Squeeze(const Params& params, const Normal& normal, U64 word) {
  // If this were const, g++ would copy it through the stack.
  Mask done = IsSqueezed(params, normal, word);
  return {done, Select(done, Candidate<kCube>(params.d, normal.x * params.c),
                       FromBits(word))};
}

template <Cube kCube = Cube::kEither, typename Pointer>
GAMMAD_FN Step FirstStep(const Params& params, Pointer layers, U64 word) {
  return Squeeze<kCube>(params, ProposeNormal(layers, word), word);
}

// 3 d R(y) for y above -1. Near y = 0 the series gives R without the
// cancellation that costs the textbook test about d ulps.
GAMMAD_FN F64 LogAcceptance(F64 d, F64 x, F64 y) {
  const Parts parts = Split(y + 1.0, kLogLower);
  const Mask near = parts.exponent == 0.0;
  const F64 f = Select(near, y, parts.fraction - 1.0);
  const F64 series = LogSeries(f);
  const F64 xy = x * y;
  const F64 remainder = Fma(-y, Fma(Fma(y, kThird, -0.5), y, 1.0),
                            LogFromSeries(f, parts.exponent, series));
  return Select(near, xy * xy * series * kThird, 3.0 * d * remainder);
}

// The full test of an attempt whose normal is settled, and after a rejection
// the first step of the next. `words` are those of its acceptance draw.
template <typename Pointer>
GAMMAD_FN Step Decide(const Params& params, Pointer layers, U64 word,
                      const Normal& normal, Words words, bool last) {
  const F64 y = normal.x * params.c;
  const F64 u =
      1.0 - Uniform(((word & kPrefixMask) << 34) | (words.first >> 20));
  Mask accepted = And(And(normal.accepted, y > -1.0),
                      BelowExp(u, LogAcceptance(params.d, normal.x, y)));
  Step next = FirstStep(params, layers, words.second);
  if (last) next = {true, params.d};
  return {Or(accepted, next.done),
          Select(accepted, Candidate(params.d, y), next.value_or_word)};
}

// Decides the open attempt `attempt`, whose word is `word`. draw(n) gives the
// sample's words for draw n.
template <typename Pointer, typename DrawFunction>
GAMMAD_FN Step RetryStep(const Params& params, Pointer layers, U64 word,
                         uint32_t attempt, DrawFunction draw) {
  Normal normal = ProposeNormal(layers, word);
  if (!All(normal.accepted)) {
    const Normal edge = SettleEdge(word, normal.x, draw(EdgeDraw(attempt)));
    normal = {Select(normal.accepted, normal.x, edge.x),
              Or(normal.accepted, edge.accepted)};
  }
  return Decide(params, layers, word, normal, draw(AcceptanceDraw(attempt)),
                attempt + 1 == kMaxAttempts);
}

// What follows takes an accepted candidate g to the f64 sample: the boost for
// shapes below 1, the scale, and log output. Only the last operation can
// underflow or overflow.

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

// The whole distribution, as README.md asks for it.
struct GammaDistribution {
  using Params = ParamsOf<F64>;

  template <typename OperandFunction>
  GAMMAD_METHOD static Params Prepare(OperandFunction operand) {
    return PrepareParams(operand(0), operand(1));
  }

  GAMMAD_METHOD static F64 Sample(const Params& params, const RandomBits& bits,
                                  bool log) {
    Step step = FirstStep(params, +kLayers, bits.Shared(kFirstAttemptDraw));
    for (uint32_t attempt = 0; !All(step.done); ++attempt) {
      const Step next = RetryStep(params, +kLayers, Bits(step.value_or_word),
                                  attempt, bits.own);
      step = {Or(step.done, next.done),
              Select(step.done, step.value_or_word, next.value_or_word)};
    }
    if (!Any(params.boost > 0.0))
      return Output(params, log, step.value_or_word);
    return Output(params, log, step.value_or_word, bits.Shared(kBoostDraw));
  }
};
