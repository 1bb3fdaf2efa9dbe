// Where a sampler gets its distribution's prepared parameters, and its tables.

// The host has prepared them once, for the whole job.
struct SameParams {
  GAMMAD_METHOD GAMMAD_DISTRIBUTION::Params At(uint64_t) const {
    return PreparedOf<GAMMAD_DISTRIBUTION::Params>(job);
  }

  const KernelJob& job;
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
