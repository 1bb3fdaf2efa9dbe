// Where a block's lanes get their parameters. At(i) is for the lanes from
// position i on, and Gather for scattered positions.

// One shape and scale for the whole job.
class SameParams {
 public:
  GAMMAD_METHOD explicit SameParams(const ParamsOf<double>& one) : one_(one) {}

  GAMMAD_METHOD Params At(uint32_t) const {
    return {one_.d,
            one_.c,
            one_.boost,
            one_.scale,
            one_.scale_fraction,
            one_.scale_exponent};
  }
  GAMMAD_METHOD Params Gather(U64) const { return At(0); }
  template <typename Use>
  GAMMAD_METHOD void WithCube(Use use) const {
    one_.d < kLargeD ? use(CubeTag<Cube::kByProduct>())
                     : use(CubeTag<Cube::kBySum>());
  }
  GAMMAD_METHOD bool AnyBoost() const { return one_.boost != 0; }
  GAMMAD_METHOD bool AnyScale() const { return one_.scale != 1; }

 private:
  ParamsOf<double> one_;
};

// A shape and a scale for each position of a block, prepared as they are used.
class OwnParams {
 public:
  GAMMAD_METHOD explicit OwnParams(const Arrays& blocks)
      : shapes_(blocks[0]), scales_(blocks[1]) {}

  GAMMAD_METHOD Params At(uint32_t i) const {
    return PrepareParams(Load(shapes_ + i), Load(scales_ + i));
  }
  // Retries do not look at the scale.
  GAMMAD_METHOD Params Gather(U64 positions) const {
    return PrepareParams(Lookup(shapes_, positions), 1.0);
  }
  template <typename Use>
  GAMMAD_METHOD static void WithCube(Use use) {
    use(CubeTag<Cube::kEither>());
  }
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
