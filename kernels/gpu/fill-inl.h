// The fill kernels: see geometry.h.

// Calls store(out as an array of the dtype, the conversion to it).
template <typename Store>
GAMMAD_FN void WithDtype(Dtype dtype, GAMMAD_GLOBAL void* out, Store store) {
  if (dtype == Dtype::kF64) {
    store(static_cast<GAMMAD_GLOBAL double*>(out), [](double x) { return x; });
  } else if (dtype == Dtype::kF32) {
    store(static_cast<GAMMAD_GLOBAL float*>(out),
          [](double x) { return static_cast<float>(x); });
  } else if (dtype == Dtype::kF16) {
    store(static_cast<GAMMAD_GLOBAL uint16_t*>(out),
          [](double x) { return ToF16(x).bits; });
  } else {
    store(static_cast<GAMMAD_GLOBAL uint16_t*>(out),
          [](double x) { return ToBf16(x).bits; });
  }
}

// Stores this thread's part of the window, a row at a time.
GAMMAD_FN void StoreRows(const Job& job, const Window& window,
                         GAMMAD_LOCAL const double* block, double scale,
                         GAMMAD_GLOBAL void* out) {
  GAMMAD_NO_UNROLL
  for (uint32_t at = ThreadIndex(); at < window.end; at += kRowSize) {
    if (at < window.begin) continue;
    const double x = block[at] * scale;
    WithDtype(job.dtype, out, [&](auto to, auto convert) {
      to[window.base + at - job.offset] = convert(x);
    });
  }
}

GAMMAD_FN void FillKernel(const Job& job, SameParams source,
                          GAMMAD_GLOBAL void* out,
                          GAMMAD_LOCAL Workspace* space) {
  InitWorkspace(space);
  Listed listed;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    const double scale = MakeUnscaled(job, window, source, listed, space);
    if (!IsWhole(window)) {
      StoreRows(job, window, space->block, scale, out);
      continue;
    }
    WithDtype(job.dtype, out, [&](auto to, auto convert) {
      to += window.base - job.offset + ThreadIndex();
      GAMMAD_UNROLL
      for (uint32_t at = 0; at < kBlockSize; at += kRowSize)
        to[at] = convert(space->block[at + ThreadIndex()] * scale);
    });
  }
}

// Preparing parameters takes the registers that a whole column would need.
GAMMAD_FN void FillKernel(const Job& job, OwnParams source,
                          GAMMAD_GLOBAL void* out,
                          GAMMAD_LOCAL Workspace* space) {
  InitWorkspace(space);
  Listed listed;
  for (uint64_t i = GroupIndex(); i < BlockCount(job); i += GroupCount()) {
    const Window window = WindowOf(job, FirstBlock(job) + i);
    MakeCandidates(job, window, source, listed, space);
    ApplyOutput(job, window, source, space->block);
    StoreRows(job, window, space->block, 1, out);
  }
}
