// Gamma, by Marsaglia and Tsang's rejection method (2000), cut into a
// branch-free first step that settles most samples and a retry step for the
// rest.
//
// With x normal and y = c x, the candidate d (1 + y)^3 is accepted with
// probability exp(3 d R(y)), where R(y) = log(1 + y) - y + y^2/2 - y^3/3.

// An attempt fails at most 5.1% of the time, so all do with probability below
// 2^-137. The candidate is then d.
constexpr uint32_t kMaxAttempts = 32;

// From this d on, y stays above -0.28 even in the normal's far tail.
constexpr double kLargeD = 256;

// The steps below take this, or anything else that has its d and c.
struct GammaShape {
  F64 d;
  F64 c;
  F64 boost;  // 2^-64 / shape below shape 1, else 0.
};

GAMMAD_FN F64 SpreadOf(F64 d) { return 1.0 / (3.0 * Sqrt(d)); }

// For any finite shape from 0 on.
GAMMAD_FN GammaShape PrepareShape(F64 shape) {
  const Mask small = shape < 1.0;
  const F64 d = shape + Select(small, 2 * kThird, -kThird);
  F64 boost = 0.0;
  if (Any(small)) boost = Select(small, 1.0 / (Abs(shape) * 0x1p64), 0.0);
  return {d, SpreadOf(d), boost};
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
template <typename Shape>
GAMMAD_FN Mask IsSqueezed(const Shape& shape, const Normal& normal, U64 word) {
  constexpr double kSqueeze = 0x1p18 / 12;  // The prefix is in units of 2^-18.
  const F64 y = normal.x * shape.c;
  const F64 xy = normal.x * y;
  const F64 prefix = SmallToF64(word & kPrefixMask);
  const Mask squeezed =
      xy * xy * Fma(y, kSqueeze / 5, kSqueeze) < Fma(prefix, y, prefix);
  return And(normal.accepted, squeezed);
}

template <Cube kCube = Cube::kEither, typename Shape>
GAMMAD_FN Step Squeeze(const Shape& shape, const Normal& normal, U64 word) {
  // If this were const, g++ would copy it through the stack.
  Mask done = IsSqueezed(shape, normal, word);
  return {done, Select(done, Candidate<kCube>(shape.d, normal.x * shape.c),
                       FromBits(word))};
}

template <Cube kCube = Cube::kEither, typename Shape, typename Pointer>
GAMMAD_FN Step FirstStep(const Shape& shape, Pointer layers, U64 word) {
  return Squeeze<kCube>(shape, ProposeNormal(layers, word), word);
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
template <typename Shape, typename Pointer>
GAMMAD_FN Step Decide(const Shape& shape, Pointer layers, U64 word,
                      const Normal& normal, Words words, bool last) {
  const F64 y = normal.x * shape.c;
  const F64 u =
      1.0 - Uniform(((word & kPrefixMask) << 34) | (words.first >> 20));
  Mask accepted = And(And(normal.accepted, y > -1.0),
                      BelowExp(u, LogAcceptance(shape.d, normal.x, y)));
  Step next = FirstStep(shape, layers, words.second);
  if (last) next = {true, shape.d};
  return {Or(accepted, next.done),
          Select(accepted, Candidate(shape.d, y), next.value_or_word)};
}

// Decides the open attempt `attempt`, whose word is `word`. draw(n) gives the
// sample's words for draw n.
template <typename Shape, typename Pointer, typename DrawFunction>
GAMMAD_FN Step RetryStep(const Shape& shape, Pointer layers, U64 word,
                         uint32_t attempt, DrawFunction draw) {
  Normal normal = ProposeNormal(layers, word);
  if (!All(normal.accepted)) {
    const Normal edge = SettleEdge(word, normal.x, draw(EdgeDraw(attempt)));
    normal = {Select(normal.accepted, normal.x, edge.x),
              Or(normal.accepted, edge.accepted)};
  }
  return Decide(shape, layers, word, normal, draw(AcceptanceDraw(attempt)),
                attempt + 1 == kMaxAttempts);
}
