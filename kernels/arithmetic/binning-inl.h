// Finds a value's place among a histogram's edges. A cell narrows the search,
// and comparisons with the edges themselves decide, so the result is exact.

// The bits of a positive number rise with its logarithm.
GAMMAD_FN F64 LogarithmicKey(F64 x) {
  return Select(x > 0.0, ToF64(Bits(x) >> 12), 0.0);
}

GAMMAD_FN F64 CellKey(const CellMap& map, F64 x) {
  return map.logarithmic != 0 ? LogarithmicKey(x) : x;
}

// Never falls as the key rises, which is all that exactness needs of it.
GAMMAD_FN U64 CellOfKey(const CellMap& map, F64 key) {
  return NearestIndex((key - map.low) * map.density, kCellCount - 1);
}

GAMMAD_FN U64 CellOf(const CellMap& map, F64 x) {
  return CellOfKey(map, CellKey(map, x));
}

// One step of the binary search: passes `step` more edges if they are all at
// most x.
template <typename Pointer>
GAMMAD_FN uint32_t PassEdges(Pointer binning, uint32_t edge_count,
                             uint32_t step, uint32_t place, double x) {
  const uint32_t last = place + step - 1;
  return place +
         step * static_cast<uint32_t>(
                    binning->edges[last < edge_count ? last : edge_count] <= x);
}

// The search's last step, which cannot leave the edges.
template <typename Pointer>
GAMMAD_FN uint32_t PassEdge(Pointer binning, uint32_t place, double x) {
  return place + static_cast<uint32_t>(binning->edges[place] <= x);
}

// How many edges are at most x: 0 is below the bins, and edge_count above them.
template <typename Pointer>
GAMMAD_FN uint32_t PlaceOf(Pointer binning, uint32_t edge_count,
                           uint32_t first_step, uint32_t cell, double x) {
  uint32_t place = binning->edges_before[cell];
  for (uint32_t step = first_step; step > 1; step /= 2)
    place = PassEdges(binning, edge_count, step, place, x);
  return PassEdge(binning, place, x);
}
