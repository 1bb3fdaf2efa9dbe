// Makes a block of any distribution, one vector of samples after another. A
// distribution gets these loops unless this folder has a file of its name.

// Leaves the window's f64 samples in `block`, and whole vectors around them.
template <typename ParamsFunction>
GAMMAD_FN void SampleBlock(const KernelJob& job, Window window,
                           ParamsFunction params_at, double* block) {
  for (uint32_t i = Floor(window, kLanes); i < window.end; i += kLanes) {
    const RandomBits bits(job.generator, Iota(window.base + i), IsInOddRow(i));
    Store(GAMMAD_DISTRIBUTION::Sample(params_at(i), bits, job.log != 0),
          block + i);
  }
}

GAMMAD_FN void MakeBlock(const KernelJob& job, Window window, SameOperands,
                         double* block) {
  const auto params = GAMMAD_DISTRIBUTION::Prepare(
      [&](uint32_t k) GAMMAD_INLINE { return F64(job.scalars[k]); });
  SampleBlock(
      job, window, [&](uint32_t) GAMMAD_INLINE { return params; }, block);
}

GAMMAD_FN void MakeBlock(const KernelJob& job, Window window,
                         const OwnOperands& operands, double* block) {
  const auto params_at = [&](uint32_t i) GAMMAD_INLINE {
    return GAMMAD_DISTRIBUTION::Prepare(
        [&](uint32_t k) GAMMAD_INLINE { return Load(operands.blocks[k] + i); });
  };
  SampleBlock(job, window, params_at, block);
}
