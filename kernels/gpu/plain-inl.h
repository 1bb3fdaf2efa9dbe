// Any distribution as a sampler for sweep-inl.h. Each lane finishes its own
// samples, so none stays open. A distribution gets this sampler unless this
// folder has a file of its name.

template <typename Source>
struct PlainSampler {
  static constexpr uint32_t kBatch = 2;

  GAMMAD_METHOD static bool IsCommon() { return true; }

  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    use(*this);
  }

  GAMMAD_METHOD Outcomes Start(uint64_t index) const {
    return {At(index, false), At(index + kRowSize, true)};
  }

  // These two are never called.
  GAMMAD_METHOD static Outcome Retry(uint64_t, uint32_t) { return {true, 0}; }
  GAMMAD_METHOD static double Finish(uint64_t, double value) { return value; }

  GAMMAD_METHOD Outcome At(uint64_t index, bool odd_row) const {
    const RandomBits bits(source.job.generator, index, odd_row);
    return {true, GAMMAD_DISTRIBUTION::Sample(source.At(index), bits,
                                              source.job.log != 0)};
  }

  Source source;
};

template <typename Source, typename Layers>
GAMMAD_FN PlainSampler<Source> SamplerFor(Source source, Layers) {
  return {source};
}
