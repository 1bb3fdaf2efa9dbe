// Where a block's lanes get their parameters. At(i) is for the lanes from
// position i on, and Gather for scattered positions.

// One shape and scale for the whole job.
class SameParams {
 public:
  GAMMAD_METHOD explicit SameParams(const Job& job) : one_(job.params) {}

  GAMMAD_METHOD Params At(uint32_t) const {
    return {one_.d,
            one_.c,
            one_.boost,
            one_.scale,
            one_.scale_fraction,
            one_.scale_exponent};
  }
  GAMMAD_METHOD Params Gather(U64) const { return At(0); }
  GAMMAD_METHOD Cube cube() const {
    return one_.d < kLargeD ? Cube::kByProduct : Cube::kBySum;
  }
  GAMMAD_METHOD bool AnyBoost() const { return one_.boost != 0; }
  GAMMAD_METHOD bool AnyScale() const { return one_.scale != 1; }

 private:
  ParamsOf<double> one_;
};

// A shape and a scale for each position of a block, prepared as they are used.
class OwnParams {
 public:
  GAMMAD_METHOD OwnParams(const double* shapes, const double* scales)
      : shapes_(shapes), scales_(scales) {}

  GAMMAD_METHOD Params At(uint32_t i) const {
    return PrepareParams(Load(shapes_ + i), Load(scales_ + i));
  }
  // Retries do not look at the scale.
  GAMMAD_METHOD Params Gather(U64 positions) const {
    return PrepareParams(Lookup(shapes_, positions), 1.0);
  }
  GAMMAD_METHOD static Cube cube() { return Cube::kEither; }
  GAMMAD_METHOD bool AnyBoost() const {
    Mask small = false;
    for (uint32_t i = 0; i < kBlockSize; i += kLanes)
      small = Or(small, Load(shapes_ + i) < 1.0);
    return Any(small);
  }
  GAMMAD_METHOD static bool AnyScale() { return true; }

 private:
  const double* shapes_;
  const double* scales_;
};

// One parameter of a job with Elements, a whole block at a time.
class BlockOfElements {
 public:
  GAMMAD_METHOD BlockOfElements(const double* values, uint32_t stride)
      : values_(values), stride_(stride) {}

  // `done` samples of the job come before the window.
  GAMMAD_METHOD const double* For(Window window, uint64_t done) {
    if (stride_ != 0 && IsWhole(window)) return values_ + done;
    if (!padded_) std::fill_n(padding_, kBlockSize, values_[0]);
    padded_ = true;
    if (stride_ != 0)
      std::copy_n(values_ + done, window.end - window.begin,
                  padding_ + window.begin);
    return padding_;
  }

 private:
  alignas(64) double padding_[kBlockSize];
  const double* values_;
  uint32_t stride_;
  bool padded_ = false;
};
