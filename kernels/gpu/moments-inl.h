// The reduce kernel. A warp makes a block in its own local memory, and sums it
// there in the order that the algorithm fixes.

// A sink.
template <typename G>
struct Keep {
  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    use(*this);
  }

  template <uint32_t kCount>
  GAMMAD_METHOD void Put(const Batch<kCount>& batch) const {
    GAMMAD_LOCAL double* const to = block + Low(batch.index) % kBlockSize;
    GAMMAD_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) to[StepTo<G>(k)] = batch.values[k];
  }

  GAMMAD_LOCAL double* block;
};

// Summarises one block. A lane has every kLanes-th column, from its own number
// on. The whole warp calls Run, and all of its steps.
template <typename G, typename Warp>
class BlockSummary {
 public:
  GAMMAD_METHOD BlockSummary(Window window, Warp& warp,
                             GAMMAD_LOCAL BlockSpace<G>* space)
      : window_(window), warp_(warp), space_(space) {}

  GAMMAD_METHOD void Run(Dtype dtype, GAMMAD_GLOBAL MomentSums* out) {
    if (dtype != Dtype::kF64 || !IsWhole(window_)) RoundAndPad(dtype);
    const Bounds bounds = FindBounds(SumColumns());
    FoldRows(space_->column_sums, 1);
    const uint32_t count = window_.end - window_.begin;
    Extent extent = {bounds.min, bounds.max, 0.0};
    if (warp_.Lane() == 0) {
      extent.sum = Total(space_->column_sums);
      const Frame frame = FrameOf(extent, count);
      space_->inverse_unit = frame.inverse_unit;
      space_->centre = frame.centre;
    }
    warp_.Sync();

    const Frame frame = {space_->inverse_unit, space_->centre};
    if (IsWhole(window_)) {
      SumPowers<true>(frame);
    } else {
      SumPowers<false>(frame);
    }
    warp_.Sync();
    FoldRows(space_->block, 4);
    if (warp_.Lane() < 4) At(warp_.Lane(), 0) = Total(&At(warp_.Lane(), 0));
    warp_.Sync();
    if (warp_.Lane() == 0) {
      *out = LeafSummary(count, space_->zeros, space_->infinities, extent,
                         frame, {At(0, 0), At(1, 0), At(2, 0), At(3, 0)});
      space_->zeros = 0;
      space_->infinities = 0;
    }
    warp_.Sync();
  }

 private:
  static constexpr uint32_t kColumns = kRowSize / G::kLanes;

  GAMMAD_METHOD GAMMAD_LOCAL double& At(uint32_t row, uint32_t column) const {
    return space_->block[row * kRowSize + column];
  }
  GAMMAD_METHOD uint32_t OwnColumn(uint32_t i) const {
    return i * G::kLanes + warp_.Lane();
  }

  // Leaves the values that the dtype delivers, and zeros outside the window.
  GAMMAD_METHOD void RoundAndPad(Dtype dtype) {
    WithDtype(dtype, [&](auto as) GAMMAD_INLINE {
      GAMMAD_NO_UNROLL
      for (uint32_t i = 0; i < kColumns; ++i) {
        GAMMAD_UNROLL
        for (uint32_t row = 0; row < kBlockRows; ++row) {
          const uint32_t at = row * kRowSize + OwnColumn(i);
          const double x = as.Round(space_->block[at]);
          space_->block[at] = Contains(window_, at) ? x : 0;
        }
      }
    });
  }

  // Fills column_sums, and returns a bit for each of this lane's columns that
  // may hold an extreme value. To compare f64s would cost more than all the
  // sums, but the upper halves of numbers that are not negative compare as
  // integers. A zero or an infinity among those is an extreme.
  GAMMAD_METHOD uint32_t SumColumns() {
    uint32_t least[kColumns];
    uint32_t most[kColumns];
    GAMMAD_UNROLL
    for (uint32_t i = 0; i < kColumns; ++i) {
      double sum = 0;
      least[i] = ~0U;
      most[i] = 0;
      GAMMAD_UNROLL
      for (uint32_t row = 0; row < kBlockRows; ++row) {
        const double x = At(row, OwnColumn(i));
        sum += x;
        least[i] = min(least[i], High(Bits(x)));
        most[i] = max(most[i], High(Bits(x)));
      }
      space_->column_sums[OwnColumn(i)] = sum;
    }
    if constexpr (kColumns == 1) {
      return 1;
    } else {
      uint32_t own_least = ~0U;
      uint32_t own_most = 0;
      GAMMAD_UNROLL
      for (uint32_t i = 0; i < kColumns; ++i) {
        own_least = min(own_least, least[i]);
        own_most = max(own_most, most[i]);
      }
      const uint32_t lowest = warp_.Least(own_least);
      const uint32_t highest = ~warp_.Least(~own_most);
      uint32_t columns = 0;
      GAMMAD_UNROLL
      for (uint32_t i = 0; i < kColumns; ++i) {
        if (least[i] == lowest || most[i] == highest) columns |= 1U << i;
      }
      const bool negative = highest >= High(Bits(-0.0));
      return negative || !IsWhole(window_) ? (1U << kColumns) - 1 : columns;
    }
  }

  // Looks at those columns exactly, and counts their zeros and infinities. Only
  // lane 0 gets the block's bounds.
  GAMMAD_METHOD Bounds FindBounds(uint32_t columns) {
    Bounds own = {kInfinity, -kInfinity};
    while (columns != 0) {
      const uint32_t i = HighestBit(columns);
      columns ^= 1U << i;
      Extent extent = EmptyExtent();
      if (IsWhole(window_)) {
        GAMMAD_UNROLL
        for (uint32_t row = 0; row < kBlockRows; ++row)
          extent = Include(extent, At(row, OwnColumn(i)), true);
      }
      if (!IsWhole(window_) || (extent.min <= 0 && extent.max >= 0) ||
          extent.min == -kInfinity || extent.max == kInfinity) {
        extent = Inspect(OwnColumn(i));
      }
      own = {Min(own.min, extent.min), Max(own.max, extent.max)};
    }
    return warp_.Widest(own);
  }

  GAMMAD_METHOD Extent Inspect(uint32_t column) {
    Extent extent = EmptyExtent();
    uint32_t zeros = 0;
    uint32_t infinities = 0;
    GAMMAD_NO_UNROLL
    for (uint32_t at = column; at < kBlockSize; at += kRowSize) {
      const double x = space_->block[at];
      const bool inside = Contains(window_, at);
      extent = Include(extent, x, inside);
      zeros += inside && x == 0 ? 1 : 0;
      infinities += Abs(x) == kInfinity ? 1 : 0;
    }
    if (zeros != 0) AtomicAdd(&space_->zeros, zeros);
    if (infinities != 0) AtomicAdd(&space_->infinities, infinities);
    return extent;
  }

  // Leaves each column's four sums in its first four rows.
  template <bool kWhole>
  GAMMAD_METHOD void SumPowers(const Frame& frame) {
    constexpr uint32_t kAtOnce = kWhole && kColumns >= 4 ? 4 : 1;
    GAMMAD_NO_UNROLL
    for (uint32_t first = 0; first < kColumns; first += kAtOnce) {
      Powers sums[kAtOnce];
      GAMMAD_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i) {
        sums[i] = EmptyPowers();
        GAMMAD_UNROLL
        for (uint32_t row = 0; row < kBlockRows; ++row) {
          const uint32_t at = row * kRowSize + OwnColumn(first + i);
          sums[i] = Include(sums[i], frame, space_->block[at],
                            kWhole || Contains(window_, at));
        }
      }
      GAMMAD_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i) {
        At(0, OwnColumn(first + i)) = sums[i].s1;
        At(1, OwnColumn(first + i)) = sums[i].s2;
        At(2, OwnColumn(first + i)) = sums[i].s3;
        At(3, OwnColumn(first + i)) = sums[i].s4;
      }
    }
  }

  // Leaves each row's kFoldWidth folds at its start.
  GAMMAD_METHOD void FoldRows(GAMMAD_LOCAL double* rows, uint32_t count) {
    for (uint32_t i = warp_.Lane(); i < count * kFoldWidth; i += G::kLanes) {
      GAMMAD_LOCAL double* const first =
          rows + i / kFoldWidth * kRowSize + i % kFoldWidth;
      *first = Total(first, kFoldWidth);
    }
    warp_.Sync();
  }

  GAMMAD_METHOD static double Total(GAMMAD_LOCAL const double* first,
                                    uint32_t step = 1) {
    double total = 0;
    GAMMAD_UNROLL
    for (uint32_t i = 0; i < kFoldWidth; ++i) total += first[i * step];
    return total;
  }

  const Window window_;
  Warp& warp_;
  GAMMAD_LOCAL BlockSpace<G>* const space_;
};

template <typename G, typename Sampler, typename Warp>
GAMMAD_FN void ReduceKernel(const KernelJob& job, Sampler sampler,
                            GAMMAD_GLOBAL MomentSums* out, Warp& warp,
                            GAMMAD_LOCAL BlockSpace<G>* space) {
  if (warp.Lane() == 0) {
    space->zeros = 0;
    space->infinities = 0;
  }
  Sweep<G, Sampler, Keep<G>, Warp> sweep(job, sampler, {space->block}, warp,
                                         space->queue);
  // A device with little local memory has fewer than G::kWarps.
  const uint32_t warps = ThreadCount() / G::kLanes;
  for (uint64_t i = GroupIndex() * warps + WarpOf<G>(); i < BlockCount(job);
       i += GroupCount() * warps) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    GAMMAD_NO_UNROLL
    for (uint32_t at = 0; at < kBlockSize; at += G::kUnit) {
      sweep.Retry(window.base + at, sweep.Start(window.base + at),
                  at + G::kUnit < kBlockSize ? G::kLanes : 1);
    }
    BlockSummary<G, Warp>(window, warp, space).Run(job.dtype, out + i);
  }
}
