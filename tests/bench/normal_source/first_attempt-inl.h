// The first attempt at two samples from one Philox block, with the ziggurat and
// with its rival. Box-Muller gets the same bits: 56 a normal, and two prefixes.
// It is here to be costed, so its sine and cosine are plain Taylor series of
// the length that a minimax fit needs.

struct Pair {
  Step first;
  Step second;
};

template <typename Pointer>
GAMMAD_FN Pair ZigguratPair(const Params& params, Pointer layers, Words words) {
  return {FirstStep(params, layers, words.first),
          FirstStep(params, layers, words.second)};
}

GAMMAD_TABLE double kSine[] = {-1.0 / 6,     1.0 / 120,       -1.0 / 5040,
                               1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800};
GAMMAD_TABLE double kCosine[] = {1.0 / 24,        -1.0 / 720,
                                 1.0 / 40320,     -1.0 / 3628800,
                                 1.0 / 479001600, -1.0 / 87178291200};

GAMMAD_FN Pair BoxMullerPair(const Params& params, Words words) {
  const F64 radius = Sqrt(Log(UniformOf(words.first)) * -2.0);
  const F64 angle = UniformOf(words.second) * 0.7853981633974483;
  const F64 square = angle * angle;
  const F64 sine = Fma(angle * square, Polynomial<6>(kSine, square), angle);
  const F64 cosine =
      Fma(square, Fma(square, Polynomial<6>(kCosine, square), -0.5), 1.0);
  // Three more bits choose the octant.
  const Mask swap = ToF64(words.first & 1U) == 0.0;
  const F64 x = FromBits(Bits(radius * Select(swap, sine, cosine)) |
                         ((words.second & 1U) << 63));
  const F64 y = FromBits(Bits(radius * Select(swap, cosine, sine)) |
                         ((words.second & 2U) << 62));
  return {Squeeze(params, {x, true}, words.first << 8),
          Squeeze(params, {y, true}, words.second << 8)};
}
