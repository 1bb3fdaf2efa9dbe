// Makes the MomentSums of a leaf, and merges two (Chan, Golub and LeVeque,
// 1979; Pebay, 2008). For scalar lanes only; include it after all-inl.h.

// The exponent of the unit in which a summary holds its mean and sums.
GAMMAD_FN double UnitExponent(double min, double max) {
  const double biased = ToF64(Bits(Max(Abs(min), Abs(max))) >> 52);
  return Min(Max(biased - 1023, -1022.0), 1022.0);
}

// Centres a leaf on its own mean. The bounds catch a sum that overflowed, and
// make the centre of equal values exact.
GAMMAD_FN Frame FrameOf(const Extent& extent, uint32_t count) {
  const double inverse_unit = Pow2(-UnitExponent(extent.min, extent.max));
  const double mean = extent.sum / count;
  return {inverse_unit, Min(Max(mean, extent.min), extent.max) * inverse_unit};
}

GAMMAD_FN MomentSums LeafSummary(uint32_t count, uint32_t zeros,
                                 uint32_t infinities, const Extent& extent,
                                 const Frame& frame, const Powers& p) {
  // Adding 0 turns -0 into +0, on which the targets' Min and Max agree.
  MomentSums leaf = {
      count, zeros, infinities, extent.min + 0.0, extent.max + 0.0, 0.0, 0.0,
      0.0,   0.0,   0.0};
  if (infinities != 0) return leaf;
  const double shift = p.s1 / count;
  const Wide mean = TwoSum(frame.centre, shift);
  const double excess = p.s1 * shift;
  leaf.mean_high = mean.high;
  leaf.mean_low = mean.low;
  leaf.m2 = p.s2 - excess;
  leaf.m3 = p.s3 - shift * (3 * p.s2 - 2 * excess);
  leaf.m4 = p.s4 - shift * (4 * p.s3 - shift * (6 * p.s2 - 3 * excess));
  return leaf;
}

// The summary in the larger unit 2^exponent.
GAMMAD_FN MomentSums InUnit(MomentSums s, double exponent) {
  const double ratio =
      Pow2(Max(UnitExponent(s.min, s.max) - exponent, -1023.0));
  const double square = ratio * ratio;
  s.mean_high *= ratio;
  s.mean_low *= ratio;
  s.m2 *= square;
  s.m3 *= square * ratio;
  s.m4 *= square * square;
  return s;
}

// The parent of two nodes, neither of them empty.
GAMMAD_FN MomentSums MergeSummaries(const MomentSums& left,
                                    const MomentSums& right) {
  MomentSums out = {left.count + right.count,
                    left.zeros + right.zeros,
                    left.infinities + right.infinities,
                    Min(left.min, right.min),
                    Max(left.max, right.max),
                    0.0,
                    0.0,
                    0.0,
                    0.0,
                    0.0};
  if (out.infinities != 0) return out;

  // Moving the heavier mean toward the lighter one cannot cancel it away.
  const double exponent = UnitExponent(out.min, out.max);
  MomentSums a = InUnit(left, exponent);
  MomentSums b = InUnit(right, exponent);
  if (a.count < b.count) {
    const MomentSums heavier = b;
    b = a;
    a = heavier;
  }
  const auto na = static_cast<double>(a.count);
  const double wb =
      static_cast<double>(b.count) / static_cast<double>(out.count);
  const double wa = 1 - wb;
  const double delta = (b.mean_high - a.mean_high) + (b.mean_low - a.mean_low);
  const Wide moved = TwoSum(a.mean_high, delta * wb);
  const Wide mean = TwoSum(moved.high, moved.low + a.mean_low);
  const double square = delta * delta;
  const double between = square * (na * wb);
  out.mean_high = mean.high;
  out.mean_low = mean.low;
  out.m2 = (a.m2 + b.m2) + between;
  out.m3 = (a.m3 + b.m3) +
           delta * (between * (wa - wb) + 3 * (wa * b.m2 - wb * a.m2));
  out.m4 = (a.m4 + b.m4) + (square * (between * (1 - 3 * (wa * wb)) +
                                      6 * (wa * wa * b.m2 + wb * wb * a.m2)) +
                            4 * delta * (wa * b.m3 - wb * a.m3));
  return out;
}
