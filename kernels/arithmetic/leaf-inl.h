// The two passes over a block that give its moments. Each lane takes a column
// of the block; the columns are then combined sixteen at a time, twice.

constexpr uint32_t kFoldWidth = 16;
static_assert(kFoldWidth * kFoldWidth == kRowSize);

// First pass: what places the centre and the unit.
struct Extent {
  F64 min;
  F64 max;
  F64 sum;
};

GAMMAD_FN Extent EmptyExtent() { return {kInfinity, -kInfinity, 0.0}; }

GAMMAD_FN Extent Combine(const Extent& a, const Extent& b) {
  return {Min(a.min, b.min), Max(a.max, b.max), a.sum + b.sum};
}

// `inside` is false for the values of a block that the request leaves out.
GAMMAD_FN Extent Include(const Extent& extent, F64 x, Mask inside) {
  return Combine(extent,
                 {Select(inside, x, kInfinity), Select(inside, x, -kInfinity),
                  Select(inside, x, 0.0)});
}

// Maps x to x * inverse_unit - centre, which is below 8 in magnitude.
struct Frame {
  F64 inverse_unit;
  F64 centre;
};

// Second pass: the sums of the first four powers in a frame.
struct Powers {
  F64 s1;
  F64 s2;
  F64 s3;
  F64 s4;
};

GAMMAD_FN Powers EmptyPowers() { return {0.0, 0.0, 0.0, 0.0}; }

GAMMAD_FN Powers Combine(const Powers& a, const Powers& b) {
  return {a.s1 + b.s1, a.s2 + b.s2, a.s3 + b.s3, a.s4 + b.s4};
}

GAMMAD_FN Powers Include(const Powers& powers, const Frame& frame, F64 x,
                         Mask inside) {
  const F64 z = Select(inside, Fma(x, frame.inverse_unit, -frame.centre), 0.0);
  const F64 square = z * z;
  return {powers.s1 + z, powers.s2 + square, Fma(square, z, powers.s3),
          Fma(square, square, powers.s4)};
}
