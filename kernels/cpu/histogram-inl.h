// Counts a job's samples by their place among a histogram's edges.

// Replaces each cell by its place. kFirstStep is 0 for a search of any length.
template <uint32_t kFirstStep>
GAMMAD_FN void FindPlaces(const Binning& binning, Window window,
                          const double* block, uint16_t* HWY_RESTRICT cells) {
  const uint32_t edge_count = binning.edge_count;
  const uint32_t first_step = kFirstStep != 0 ? kFirstStep : binning.first_step;
  HWY_UNROLL(4)
  for (uint32_t i = window.begin; i < window.end; ++i)
    cells[i] = PlaceOf(&binning, edge_count, first_step, cells[i], block[i]);
}

void Histogram(const KernelJob& job, const Binning& binning, uint32_t* counts) {
  alignas(64) double block[kBlockSize];
  alignas(64) uint16_t cells[kBlockSize];
  const CellMap map = binning.map;
  for (uint64_t i = 0; i < BlockCount(job); ++i) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    MakeBlock(job, window, {}, block);
    RoundToDtype(job.dtype, window, block);
    for (uint32_t at = Floor(window, kLanes); at < window.end; at += kLanes) {
      Store(CellOf(map, Load(block + at)), cells + at);
    }
    if (binning.first_step == 1) {
      FindPlaces<1>(binning, window, block, cells);
    } else if (binning.first_step == 2) {
      FindPlaces<2>(binning, window, block, cells);
    } else {
      FindPlaces<0>(binning, window, block, cells);
    }
    // Apart from the search, whose loads would wait for these stores'
    // addresses.
    HWY_UNROLL(4)
    for (uint32_t at = window.begin; at < window.end; ++at) ++counts[cells[at]];
  }
}
