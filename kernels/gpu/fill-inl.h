// The fill kernels: see geometry.h.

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

GAMMAD_FN void FillKernel(const Job& job, SameParams source,
                          GAMMAD_GLOBAL void* out,
                          GAMMAD_LOCAL Workspace* space) {
  InitWorkspace(space);
  uint32_t listed = 0;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    const Column column = MakeColumn(job, window, source, listed, space);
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

// Preparing parameters takes the registers that a whole column would need, so
// this stores a row at a time.
GAMMAD_FN void FillKernel(const Job& job, OwnParams source,
                          GAMMAD_GLOBAL void* out,
                          GAMMAD_LOCAL Workspace* space) {
  InitWorkspace(space);
  uint32_t listed = 0;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    MakeCandidates(job, window, source, listed, space);
    ApplyOutput(job, window, source, space->block);
    for (uint32_t at = ThreadIndex(); at < window.end; at += kRowSize) {
      if (at < window.begin) continue;
      const uint32_t to = source.ElementAt(window, at);
      const double x = space->block[at];
      if (job.dtype == Dtype::kF64) {
        static_cast<GAMMAD_GLOBAL double*>(out)[to] = x;
      } else if (job.dtype == Dtype::kF32) {
        static_cast<GAMMAD_GLOBAL float*>(out)[to] = static_cast<float>(x);
      } else {
        static_cast<GAMMAD_GLOBAL uint16_t*>(out)[to] =
            job.dtype == Dtype::kF16 ? ToF16(x).bits : ToBf16(x).bits;
      }
    }
  }
}
