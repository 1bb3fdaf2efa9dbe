// Where a block's lanes get their parameters. At(i) is for the lanes from
// position i on, and Gather for a list's entries from i on.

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
  GAMMAD_METHOD Params Gather(const List&, uint32_t) const { return At(0); }
  template <typename Use>
  GAMMAD_METHOD void WithCube(Use use) const {
    one_.d < kLargeD ? use(CubeTag<Cube::kByProduct>())
                     : use(CubeTag<Cube::kBySum>());
  }

 private:
  ParamsOf<double> one_;
};

// An operand's value for each position of a block.
struct BlockOperand {
  GAMMAD_METHOD static BlockOperand Of(const KernelJob& job,
                                       const Arrays& blocks, uint32_t k) {
    return {blocks[k], 0 - StrideOf(job, k)};
  }
  GAMMAD_METHOD F64 At(uint32_t i) const { return Load(values + (i & varied)); }
  GAMMAD_METHOD F64 Gather(const List& list, uint32_t i) const {
    return FromBits(LookupAt(values, list.positions + i, varied));
  }

  const double* values;
  uint32_t varied;  // All ones, or 0 for a scalar, which fills one vector.
};

// A shape and a scale for each position of a block, prepared as they are used.
struct OwnParams {
  GAMMAD_METHOD Params At(uint32_t i) const {
    return PrepareParams(shapes.At(i), scales.At(i));
  }
  // Retries do not look at the scale.
  GAMMAD_METHOD Params Gather(const List& list, uint32_t i) const {
    return PrepareParams(shapes.Gather(list, i), 1.0);
  }
  template <typename Use>
  GAMMAD_METHOD static void WithCube(Use use) {
    use(CubeTag<Cube::kEither>());
  }

  BlockOperand shapes;
  BlockOperand scales;
};
