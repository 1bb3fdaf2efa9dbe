// Where a sampler gets its distribution's prepared parameters, and its tables.

// They are prepared once, for the whole job. If the device did that, the job
// lies in registers, and leaves a sampler fewer.
template <bool kPreparedOnDevice>
struct SameParamsOf {
  GAMMAD_METHOD GAMMAD_DISTRIBUTION::Params At(uint64_t) const {
    return PreparedOf<GAMMAD_DISTRIBUTION::Params>(job);
  }

  const KernelJob& job;
};

using SameParams = SameParamsOf<false>;

template <typename Source>
struct IsCramped {
  static constexpr bool kValue = false;
};
template <>
struct IsCramped<SameParamsOf<true>> {
  static constexpr bool kValue = true;
};

// Each sample has operands of its own, which are prepared as they are used. A
// scalar is an array of one element.
struct OwnParams {
  // A job has far fewer than 2^32 elements. An index outside it gets the last.
  GAMMAD_METHOD GAMMAD_DISTRIBUTION::Params At(uint64_t index) const {
    const uint32_t element = Low(index) - Low(job.offset);
    const uint32_t last = Low(job.count) - 1;
    const uint32_t i = element < last ? element : last;
    return GAMMAD_DISTRIBUTION::Prepare([&](uint32_t k) GAMMAD_INLINE {
      return arrays[k][i * StrideOf(job, k)];
    });
  }

  const KernelJob& job;
  GAMMAD_GLOBAL const double* arrays[kMostOperands];
};

// Gives the group a copy of kLayers. A Barrier must follow.
GAMMAD_FN void CopyLayers(GAMMAD_LOCAL uint64_t* layers) {
  for (uint32_t i = ThreadIndex(); i < kLayerCount; i += ThreadCount())
    layers[i] = kLayers[i];
}
