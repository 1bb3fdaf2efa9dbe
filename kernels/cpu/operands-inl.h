// Where a block gets its operands.

// Presents a job's arrays as blocks, and its scalars as vectors.
class OperandBlocks {
 public:
  GAMMAD_METHOD OperandBlocks(const KernelJob& job, const Arrays& arrays)
      : job_(job), arrays_(arrays) {
    for (uint32_t k = 0; k < kMostOperands; ++k)
      Store(F64(job.scalars[k]), padded_[k]);
  }

  // `done` samples of the job come before the window.
  GAMMAD_METHOD Arrays For(Window window, uint64_t done) {
    Arrays blocks = {};
    for (uint32_t k = 0; k < kMostOperands; ++k)
      blocks[k] = BlockOf(k, window, done);
    return blocks;
  }

 private:
  GAMMAD_METHOD const double* BlockOf(uint32_t k, Window window,
                                      uint64_t done) {
    double* const padded = padded_[k];
    if (StrideOf(job_, k) == 0) return padded;
    const double* const from = arrays_[k] + done;
    if (window.begin == 0 && window.end % kLanes == 0) return from;
    // Lanes outside the window compute too, so they need valid operands. Those
    // of their neighbours take no other formula.
    const uint32_t size = window.end - window.begin;
    Store(F64(from[size - 1]), padded + WholeVectors(window.end) - kLanes);
    if (window.begin % kLanes != 0)
      Store(F64(from[0]), padded + Floor(window, kLanes));
    std::copy_n(from, size, padded + window.begin);
    return padded;
  }

  alignas(64) double padded_[kMostOperands][kBlockSize];
  const KernelJob& job_;
  const Arrays& arrays_;
};
