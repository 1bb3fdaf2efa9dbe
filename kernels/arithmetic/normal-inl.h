// The normal source: a ziggurat (Marsaglia and Tsang, 2000) of 1,024 layers.
// It departs from theirs in two ways. A layer is one table entry, and the base
// layer has the area of the tail's envelope, so a miss in the tail rejects the
// attempt and needs no loop of its own.
//
// An attempt's word holds, from the top: 46 bits of signed position, the first
// 8 bits of the acceptance uniform, and 10 bits of layer.

constexpr uint64_t kLayerMask = kLayerCount - 1;
constexpr uint64_t kPrefixMask = 0xFFU << 10;

struct Normal {
  F64 x;
  Mask accepted;
};

GAMMAD_FN F64 CoreWidth(U64 layer) { return FromBits(layer << 32); }

// A point of the word's layer, accepted if it is certainly under the curve.
// `layers` is kLayers, or a copy of it in faster memory.
template <typename Pointer>
GAMMAD_FN Normal ProposeNormal(Pointer layers, U64 word) {
  const U64 layer = Lookup(layers, word & kLayerMask);
  // (2k + 1) / 2^46 - 1, exactly, for the position k.
  const F64 position =
      FromBits(WithFraction(2.0, word) & ~uint64_t{63}) - (3.0 - 0x1p-46);
  const F64 x = position * FromBits(layer);
  return {x, AbsBelow(x, Low(layer))};
}

// Settles a point that ProposeNormal left open: in a wedge or in the tail.
GAMMAD_FN Normal SettleEdge(U64 word, F64 x, Words edge) {
  const U64 index = word & kLayerMask;
  const F64 bottom = Lookup(kLayerHeights, index);
  const F64 top = Lookup(kLayerHeights, index + 1U);
  F64 height = Fma(UniformOf(edge.first), top - bottom, bottom);
  F64 log_curve = x * x * -0.5;

  const Mask tail = bottom == 0.0;
  if (Any(tail)) {
    const F64 start = CoreWidth(kLayers[0]);
    const F64 exponential = -Log(UniformOf(edge.first));
    const F64 beyond = exponential * (FromBits(kLayers[0]) - start);
    x = Select(tail, Select(x < 0.0, -(start + beyond), start + beyond), x);
    height = Select(tail, UniformOf(edge.second), height);
    log_curve = Select(tail, Fma(-beyond, Fma(beyond, 0.5, start), exponential),
                       log_curve);
  }
  return {x, BelowExp(height, log_curve)};
}
