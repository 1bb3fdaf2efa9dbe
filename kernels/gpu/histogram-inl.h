// The histogram kernel: see geometry.h. A group counts in local memory, and
// adds to the launch's counts once.

// `own` holds kMaxPlaces counts.
GAMMAD_FN void HistogramKernel(const Job& job,
                               GAMMAD_GLOBAL const Binning* binning,
                               GAMMAD_GLOBAL uint32_t* counts,
                               GAMMAD_LOCAL Workspace* space,
                               GAMMAD_LOCAL uint32_t* own) {
  const CellMap map = binning->map;
  const uint32_t edge_count = binning->edge_count;
  const uint32_t first_step = binning->first_step;
  for (uint32_t i = ThreadIndex(); i <= edge_count; i += kGroupSize) own[i] = 0;
  InitWorkspace(space);
  Listed listed;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    const double scale =
        MakeUnscaled(job, window, SameParams{job}, listed, space);
    const bool checked = FirstBlock(job) + i + 1 == binning->checked_block;
    // A row at a time: the search would not overlap, and a column takes
    // registers.
    GAMMAD_NO_UNROLL
    for (uint32_t at = ThreadIndex(); at < kBlockSize; at += kRowSize) {
      const double x = RoundToDtype(job.dtype, space->block[at] * scale);
      const uint32_t place =
          PlaceOf(binning, edge_count, first_step, Low(CellOf(map, x)), x);
      const uint32_t one = Contains(window, at) ? 1 : 0;
      AtomicAdd(own + place, one);
      if (checked) AtomicAdd(counts + edge_count + 1 + place, one);
    }
  }
  Barrier();
  for (uint32_t i = ThreadIndex(); i <= edge_count; i += kGroupSize) {
    if (own[i] != 0) AtomicAdd(counts + i, own[i]);
  }
}
