// Reduces a job's blocks to a MomentSums. The lanes run across columns, so
// their number does not change the order of any sum.

// Replaces the window's samples by the values that its dtype delivers.
GAMMAD_FN void RoundToDtype(Dtype dtype, Window window, double* block) {
  if (SizeOf(dtype) == sizeof(double)) return;
  const NarrowFormat format = dtype == Dtype::kF16 ? F16Format() : Bf16Format();
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    const F64 x = Load(block + i);
    Store(dtype == Dtype::kF32 ? RoundToF32(x) : Narrow(format, x).value,
          block + i);
  }
}

template <bool kWhole>
GAMMAD_FN Mask Inside(Window window, uint32_t position) {
  if constexpr (kWhole) return true;
  const F64 at = ToF64(Iota(position));
  return And(at >= static_cast<double>(window.begin),
             at < static_cast<double>(window.end));
}

template <bool kWhole>
GAMMAD_FN one::Extent ExtentOf(Window window, const double* block) {
  double min[kFoldWidth];
  double max[kFoldWidth];
  double sum[kFoldWidth];
  for (uint32_t lane = 0; lane < kFoldWidth; lane += kLanes) {
    Extent fold = EmptyExtent();
    for (uint32_t top = lane; top < kRowSize; top += kFoldWidth) {
      Extent column = EmptyExtent();
      GAMMAD_UNROLL
      for (uint32_t row = 0; row < kBlockRows; ++row) {
        const uint32_t i = top + row * kRowSize;
        column = Include(column, Load(block + i), Inside<kWhole>(window, i));
      }
      fold = Combine(fold, column);
    }
    Store(fold.min, min + lane);
    Store(fold.max, max + lane);
    Store(fold.sum, sum + lane);
  }
  one::Extent total = one::EmptyExtent();
  for (uint32_t i = 0; i < kFoldWidth; ++i) {
    total = one::Combine(total, one::Extent{min[i], max[i], sum[i]});
  }
  return total;
}

template <bool kWhole>
GAMMAD_FN one::Powers PowersOf(Window window, const Frame& frame,
                               const double* block) {
  double sums[4][kFoldWidth];
  for (uint32_t lane = 0; lane < kFoldWidth; lane += kLanes) {
    Powers fold = EmptyPowers();
    for (uint32_t top = lane; top < kRowSize; top += kFoldWidth) {
      Powers column = EmptyPowers();
      GAMMAD_UNROLL
      for (uint32_t row = 0; row < kBlockRows; ++row) {
        const uint32_t i = top + row * kRowSize;
        column =
            Include(column, frame, Load(block + i), Inside<kWhole>(window, i));
      }
      fold = Combine(fold, column);
    }
    Store(fold.s1, sums[0] + lane);
    Store(fold.s2, sums[1] + lane);
    Store(fold.s3, sums[2] + lane);
    Store(fold.s4, sums[3] + lane);
  }
  one::Powers total = one::EmptyPowers();
  for (uint32_t i = 0; i < kFoldWidth; ++i) {
    total = one::Combine(
        total, one::Powers{sums[0][i], sums[1][i], sums[2][i], sums[3][i]});
  }
  return total;
}

template <bool kWhole>
GAMMAD_FN uint32_t CountMagnitude(Window window, const double* block,
                                  double magnitude) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < kBlockSize; i += kLanes) {
    count += std::popcount(MaskBits(
        And(Abs(Load(block + i)) == magnitude, Inside<kWhole>(window, i))));
  }
  return count;
}

template <bool kWhole>
HWY_NOINLINE MomentSums SummarizeBlock(Window window, const double* block) {
  const uint32_t count = window.end - window.begin;
  const one::Extent extent = ExtentOf<kWhole>(window, block);
  const one::Frame frame = one::FrameOf(extent, count);
  const bool has_zeros = extent.min <= 0 && extent.max >= 0;
  const bool has_infinities = std::isinf(extent.min) || std::isinf(extent.max);
  return one::LeafSummary(
      count, has_zeros ? CountMagnitude<kWhole>(window, block, 0) : 0,
      has_infinities ? CountMagnitude<kWhole>(window, block, kInfinity) : 0,
      extent, frame,
      PowersOf<kWhole>(window, {frame.inverse_unit, frame.centre}, block));
}

HWY_NOINLINE MomentSums ReduceBlock(const KernelJob& job,
                                    uint64_t block_index) {
  const Window window = WindowOf(job, block_index);
  alignas(64) double block[kBlockSize];
  if (!IsWhole(window)) std::fill_n(block, kBlockSize, 0.0);
  MakeBlock(job, window, {}, block);
  RoundToDtype(job.dtype, window, block);
  return IsWhole(window) ? SummarizeBlock<true>(window, block)
                         : SummarizeBlock<false>(window, block);
}

MomentSums ReduceLeaf(uint64_t offset, std::span<const double> values) {
  const Window window =
      WindowOf(SliceOf({}, offset, values.size()), offset / kBlockSize);
  alignas(64) double block[kBlockSize] = {};
  std::ranges::copy(values, block + window.begin);
  return IsWhole(window) ? SummarizeBlock<true>(window, block)
                         : SummarizeBlock<false>(window, block);
}

MomentSums Merge(const MomentSums& left, const MomentSums& right) {
  return one::MergeSummaries(left, right);
}

MomentSums MergeAll(std::span<MomentSums> nodes) {
  for (size_t count = nodes.size() / 2; count != 0; count /= 2) {
    for (size_t i = 0; i < count; ++i)
      nodes[i] = Merge(nodes[2 * i], nodes[2 * i + 1]);
  }
  return nodes.front();
}

// `blocks` is a power of two.
// NOLINTNEXTLINE(misc-no-recursion): the depth is its logarithm.
MomentSums Reduce(const KernelJob& job, uint64_t first_block, uint64_t blocks) {
  if (blocks == 1) return ReduceBlock(job, first_block);
  const uint64_t half = blocks / 2;
  const MomentSums left = Reduce(job, first_block, half);
  return Merge(left, Reduce(job, first_block + half, half));
}
