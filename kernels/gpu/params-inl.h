// Where a sample gets its parameters, by its position in a block.

// One shape and scale for the whole job.
struct SameParams {
  GAMMAD_METHOD Params At(const Window&, uint32_t) const { return job.params; }
  GAMMAD_METHOD bool Boosts(const Window&, uint32_t) const {
    return job.params.boost != 0;
  }
  GAMMAD_METHOD bool IsLarge() const { return job.params.d >= kLargeD; }
  // Whether every sample is a BoostedSample.
  GAMMAD_METHOD bool OnlyBoosts() const {
    return job.params.boost != 0 && job.log == 0;
  }
  // Whether the output step is just a product with the job's scale.
  GAMMAD_METHOD bool OnlyScales() const {
    return job.params.boost == 0 && job.log == 0;
  }

  const Job& job;
};

// A shape and a scale for each sample, prepared as they are used.
struct OwnParams {
  // A job has far fewer than 2^32 elements.
  GAMMAD_METHOD uint32_t ElementAt(const Window& window,
                                   uint32_t position) const {
    return Contains(window, position) ? Low(window.base - offset) + position
                                      : 0;
  }
  GAMMAD_METHOD bool Boosts(const Window& window, uint32_t position) const {
    return shapes[ElementAt(window, position) * strides.shapes] < 1;
  }
  GAMMAD_METHOD static bool IsLarge() { return false; }
  GAMMAD_METHOD static bool OnlyBoosts() { return false; }
  GAMMAD_METHOD Params At(const Window& window, uint32_t position) const {
    const uint32_t i = ElementAt(window, position);
    return PrepareParams(shapes[i * strides.shapes],
                         scales[i * strides.scales]);
  }

  uint64_t offset;
  Strides strides;
  GAMMAD_GLOBAL const double* shapes;
  GAMMAD_GLOBAL const double* scales;
};
