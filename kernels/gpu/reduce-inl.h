// The reduce and merge kernels: see geometry.h. Samples live in local memory
// and registers only.

struct ReduceSpace {
  double folds[4 * kFoldWidth];
  double inverse_unit;
  double centre;
  uint32_t zeros;
  uint32_t infinities;
};

// Partial results lie field by field, `stride` apart, to spread over the banks.

GAMMAD_FN void Put(const Extent& e, GAMMAD_LOCAL double* to, size_t stride) {
  to[0] = e.min;
  to[stride] = e.max;
  to[2 * stride] = e.sum;
}
GAMMAD_FN void Put(const Powers& p, GAMMAD_LOCAL double* to, size_t stride) {
  to[0] = p.s1;
  to[stride] = p.s2;
  to[2 * stride] = p.s3;
  to[3 * stride] = p.s4;
}
GAMMAD_FN Extent CombineWith(const Extent& e, GAMMAD_LOCAL const double* from,
                             size_t stride) {
  return Combine(e, Extent{from[0], from[stride], from[2 * stride]});
}
GAMMAD_FN Powers CombineWith(const Powers& p, GAMMAD_LOCAL const double* from,
                             size_t stride) {
  return Combine(
      p, Powers{from[0], from[stride], from[2 * stride], from[3 * stride]});
}

// Combines the threads' columns. Only thread 0 gets the total.
template <typename Partial>
GAMMAD_FN Partial FoldColumns(Partial column, Partial empty,
                              GAMMAD_LOCAL double* columns,
                              GAMMAD_LOCAL double* folds) {
  Put(column, columns + ThreadIndex(), kRowSize);
  Barrier();
  if (ThreadIndex() < kFoldWidth) {
    Partial fold = empty;
    GAMMAD_NO_UNROLL
    for (uint32_t i = ThreadIndex(); i < kRowSize; i += kFoldWidth) {
      fold = CombineWith(fold, columns + i, kRowSize);
    }
    Put(fold, folds + ThreadIndex(), kFoldWidth);
  }
  Barrier();
  Partial total = empty;
  if (ThreadIndex() == 0) {
    GAMMAD_NO_UNROLL
    for (uint32_t i = 0; i < kFoldWidth; ++i) {
      total = CombineWith(total, folds + i, kFoldWidth);
    }
  }
  return total;
}

GAMMAD_FN void ReduceColumn(const Column& column, const Window& window,
                            GAMMAD_GLOBAL Summary* out,
                            GAMMAD_LOCAL double* scratch,
                            GAMMAD_LOCAL ReduceSpace* space) {
  const uint32_t count = window.end - window.begin;
  Extent own = EmptyExtent();
  ForRows(window, [&](uint32_t row, bool inside) {
    own = Include(own, column.values[row], inside);
  });
  const Extent extent = FoldColumns(own, EmptyExtent(), scratch, space->folds);
  if (ThreadIndex() == 0) {
    const Frame frame = FrameOf(extent, count);
    space->inverse_unit = frame.inverse_unit;
    space->centre = frame.centre;
    space->zeros = 0;
    space->infinities = 0;
  }
  Barrier();

  if (own.min <= 0 || own.max == kInfinity) {
    uint32_t zeros = 0;
    uint32_t infinities = 0;
    GAMMAD_UNROLL
    for (uint32_t row = 0; row < kBlockRows; ++row) {
      if (!Contains(window, row * kRowSize + ThreadIndex())) continue;
      zeros += column.values[row] == 0 ? 1 : 0;
      infinities += Abs(column.values[row]) == kInfinity ? 1 : 0;
    }
    if (zeros != 0) AtomicAdd(&space->zeros, zeros);
    if (infinities != 0) AtomicAdd(&space->infinities, infinities);
  }
  const Frame frame = {space->inverse_unit, space->centre};
  Powers powers = EmptyPowers();
  ForRows(window, [&](uint32_t row, bool inside) {
    powers = Include(powers, frame, column.values[row], inside);
  });
  powers = FoldColumns(powers, EmptyPowers(), scratch, space->folds);
  if (ThreadIndex() == 0) {
    *out = LeafSummary(count, space->zeros, space->infinities, extent, frame,
                       powers);
  }
}

GAMMAD_FN void ReduceKernel(const Job& job, GAMMAD_GLOBAL Summary* out,
                            GAMMAD_LOCAL Workspace* space,
                            GAMMAD_LOCAL ReduceSpace* reduce_space) {
  InitWorkspace(space);
  Listed listed;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    Column column = MakeColumn(job, window, SameParams{job}, listed, space);
    RoundToDtype(job.dtype, column);
    ReduceColumn(column, window, out + i, space->block, reduce_space);
  }
}

// `nodes` holds kGroupSize summaries.
GAMMAD_FN void MergeKernel(GAMMAD_GLOBAL const Summary* in, uint32_t width,
                           GAMMAD_GLOBAL Summary* out,
                           GAMMAD_LOCAL Summary* nodes) {
  if (ThreadIndex() < width) {
    nodes[ThreadIndex()] = in[GroupIndex() * width + ThreadIndex()];
  }
  for (uint32_t span = 1; span < kGroupSize; span *= 2) {
    Barrier();
    const uint32_t at = 2 * span * ThreadIndex();
    if (at + span < width) {
      nodes[at] = MergeSummaries(nodes[at], nodes[at + span]);
    }
  }
  if (ThreadIndex() == 0) out[GroupIndex()] = nodes[0];
}
