// Any distribution as a sampler for sweep-inl.h. Start makes a sample from the
// first step of each of its parts. The few for which that is not enough are
// made again, in full, when a warp of them has gathered.

// kCommon is for the main loop, which only light distributions take. The others
// gain too little by its copies.
template <typename Source, typename Layers, bool kCommon = false,
          typename D = Chosen>
struct PlainSampler {
  static constexpr uint32_t kBatch = Source::kVaries ? 2 : 4;
  static constexpr bool kLight = D::kEffort == Effort::kLight;

  GAMMAD_METHOD bool IsCommon() const { return kLight && source.job.log == 0; }

  template <typename Use>
  GAMMAD_METHOD void Specialize(Use use) const {
    if constexpr (kLight)
      use(PlainSampler<Source, Layers, true>{source, layers});
  }

  GAMMAD_METHOD Outcomes Start(uint64_t index) const {
    // Leaving them all to Retry keeps a long distribution to one copy.
    if constexpr (D::kEffort == Effort::kHeavy) {
      return {{false, 0}, {false, 0}};
    } else {
      return {Try(index, false), Try(index, true)};
    }
  }

  GAMMAD_METHOD Outcome Retry(uint64_t index, uint32_t) const {
    return {true, WholeSample<D>(source.At(index), source.job.generator, layers,
                                 index, source.job.log != 0)};
  }

  GAMMAD_METHOD static double Finish(uint64_t, double value) { return value; }

  GAMMAD_METHOD Outcome Try(uint64_t even, bool odd) const {
    OneSample<true, Layers> variates(source.job.generator, layers, even, odd);
    const double x = D::Sample(source.At(even + (odd ? kRowSize : 0)), variates,
                               !kCommon && source.job.log != 0);
    return {variates.done(), x};
  }

  Source source;
  Layers layers;
};

template <typename Source, typename Layers>
GAMMAD_FN PlainSampler<Source, Layers> SamplerFor(Source source,
                                                  Layers layers) {
  return {source, layers};
}
