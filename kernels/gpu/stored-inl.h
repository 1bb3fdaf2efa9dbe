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
    return ElementAt(samples + uint64_t{i} * SizeOf(job.dtype), job.dtype);
  }

  const KernelJob& job;
  GAMMAD_GLOBAL const uint8_t* samples;
};
