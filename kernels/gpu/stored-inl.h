// A sampler whose samples another kernel has just made, in device memory. With
// it, one module summarizes every distribution.
struct StoredSampler {
  static constexpr uint32_t kBatch = 4;

  GAMMAD_METHOD static bool IsCommon() { return true; }

  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    use(*this);
  }

  GAMMAD_METHOD Outcomes Start(uint64_t index) const {
    return {{true, At(index)}, {true, At(index + kRowSize)}};
  }

  // These two are never called.
  GAMMAD_METHOD static Outcome Retry(uint64_t, uint32_t) { return {true, 0}; }
  GAMMAD_METHOD static double Finish(uint64_t, double value) { return value; }

  // An index outside the job gets its last sample.
  GAMMAD_METHOD double At(uint64_t index) const {
    const uint32_t i = min(Low(index) - Low(job.offset), Low(job.count) - 1);
    // The logarithm of each dtype's size. LLVM would make SizeOf a switch,
    // which its translator turns into invalid SPIR-V.
    const uint32_t shift = 0x31123U >> 4 * static_cast<uint32_t>(job.dtype) & 3;
    return ElementAt(samples + (uint64_t{i} << shift), job.dtype);
  }

  const KernelJob& job;
  GAMMAD_GLOBAL const uint8_t* samples;
};
