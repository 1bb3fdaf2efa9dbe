// Where a sampler gets its distribution's prepared parameters, and its tables.

GAMMAD_FN Delivery DeliveryOf(const KernelJob& job) {
  return {job.dtype, job.log != 0};
}

// The host has prepared them, for the whole job. Only gamma's fit in one.
template <typename Prepared>
struct PreparedParams {
  static constexpr bool kVaries = false;
  static constexpr bool kCramped = false;

  GAMMAD_METHOD Prepared At(uint64_t) const {
    return PreparedOf<Prepared>(job);
  }

  const KernelJob& job;
};
using SameParams = PreparedParams<Params>;

// The device has. They and the job then lie in registers, and leave a sampler
// fewer.
struct LoadedParams {
  static constexpr bool kVaries = false;
  static constexpr bool kCramped = true;

  GAMMAD_METHOD Chosen::Params At(uint64_t) const { return params; }

  const KernelJob& job;
  Chosen::Params params;
};

// Each sample has operands of its own, which are prepared as they are used. A
// scalar is an array of one element.
struct OwnParams {
  static constexpr bool kVaries = true;
  static constexpr bool kCramped = false;

  // A job has far fewer than 2^32 elements. An index outside it gets the last.
  GAMMAD_METHOD Chosen::Params At(uint64_t index) const {
    const uint32_t element = Low(index) - Low(job.offset);
    const uint32_t last = Low(job.count) - 1;
    const uint32_t i = element < last ? element : last;
    return Chosen::Prepare(
        [&](uint32_t k)
            GAMMAD_INLINE { return arrays[k][i * StrideOf(job, k)]; },
        DeliveryOf(job));
  }

  const KernelJob& job;
  GAMMAD_GLOBAL const double* arrays[kMostOperands];
};

// Gives the group a copy of kLayers. A Barrier must follow.
GAMMAD_FN void CopyLayers(GAMMAD_LOCAL uint64_t* layers) {
  for (uint32_t i = ThreadIndex(); i < kLayerCount; i += ThreadCount())
    layers[i] = kLayers[i];
}
