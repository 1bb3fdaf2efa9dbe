// Where a block gets its operands.

// Presents a job's arrays and scalars as whole blocks.
class OperandBlocks {
 public:
  GAMMAD_METHOD OperandBlocks(const KernelJob& job, const Arrays& arrays)
      : job_(job), arrays_(arrays) {}

  // `done` samples of the job come before the window.
  GAMMAD_METHOD Arrays For(Window window, uint64_t done) {
    Arrays blocks = {};
    for (uint32_t k = 0; k < InfoOf(job_.distribution).parameters().size(); ++k)
      blocks[k] = BlockOf(k, window, done);
    return blocks;
  }

 private:
  GAMMAD_METHOD const double* BlockOf(uint32_t k, Window window,
                                      uint64_t done) {
    const bool is_array = StrideOf(job_, k) != 0;
    if (is_array && IsWhole(window)) return arrays_[k] + done;
    // Lanes outside the window compute too, so they need valid operands.
    if (!padded_[k])
      std::fill_n(padding_[k], kBlockSize,
                  is_array ? arrays_[k][0] : job_.scalars[k]);
    padded_[k] = true;
    if (is_array)
      std::copy_n(arrays_[k] + done, window.end - window.begin,
                  padding_[k] + window.begin);
    return padding_[k];
  }

  alignas(64) double padding_[kMostOperands][kBlockSize];
  const KernelJob& job_;
  const Arrays& arrays_;
  bool padded_[kMostOperands] = {};
};
