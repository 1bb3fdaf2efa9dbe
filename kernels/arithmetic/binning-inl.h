// Finds a value's place among a histogram's edges. A cell narrows the search,
// and comparisons with the edges themselves decide, so the result is exact.

// The bits of a positive number rise with its logarithm.
GAMMAD_FN F64 CellKey(const CellMap& map, F64 x) {
  return map.logarithmic != 0 ? ToF64(Bits(Abs(Max(x, 0.0))) >> 12) : x;
}

// Never falls as x rises, which is all that exactness needs of it.
GAMMAD_FN U64 CellOf(const CellMap& map, F64 x) {
  const F64 cell = Min(Max((CellKey(map, x) - map.low) * map.density, 0.0),
                       kCellCount - 1.0);
  return Bits(cell + 0x1p52) & uint64_t{kCellCount - 1};
}

// How many edges are at most x: 0 is below the bins, and edge_count above them.
template <typename Pointer>
GAMMAD_FN uint32_t PlaceOf(Pointer binning, uint32_t edge_count,
                           uint32_t first_step, uint32_t cell, double x) {
  uint32_t place = binning->edges_before[cell];
  for (uint32_t step = first_step; step != 0; step /= 2) {
    const uint32_t last = place + step - 1;
    place +=
        step * static_cast<uint32_t>(
                   binning->edges[last < edge_count ? last : edge_count] <= x);
  }
  return place;
}
