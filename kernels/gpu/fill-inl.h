// The fill kernel: see geometry.h.

template <typename Stored, typename Convert>
GAMMAD_FN void StoreColumn(const Column& column, const Window& window,
                           uint64_t offset, GAMMAD_GLOBAL void* out,
                           Convert convert) {
  // Wraps below zero in the first block, where the window skips those rows.
  const uint64_t top = window.base - offset + ThreadIndex();
  GAMMAD_UNROLL
  for (uint32_t at = 0; at < kBlockSize; at += kRowSize) {
    if (Contains(window, at + ThreadIndex())) {
      static_cast<GAMMAD_GLOBAL Stored*>(out)[top + at] =
          convert(column.values[at / kRowSize]);
    }
  }
}

GAMMAD_FN void FillKernel(const Job& job, GAMMAD_GLOBAL void* out,
                          GAMMAD_LOCAL Workspace* space) {
  InitWorkspace(space);
  uint32_t listed = 0;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    listed = MakeCandidates(job, window.base, listed, space);
    const Column column = OutputColumn(job, window.base, space);
    if (job.dtype == Dtype::kF64) {
      StoreColumn<double>(column, window, job.offset, out,
                          [](double x) { return x; });
    } else if (job.dtype == Dtype::kF32) {
      StoreColumn<float>(column, window, job.offset, out,
                         [](double x) { return static_cast<float>(x); });
    } else if (job.dtype == Dtype::kF16) {
      StoreColumn<uint16_t>(column, window, job.offset, out,
                            [](double x) { return ToF16(x).bits; });
    } else {
      StoreColumn<uint16_t>(column, window, job.offset, out,
                            [](double x) { return ToBf16(x).bits; });
    }
  }
}
