// A function: either tail of the normal distribution at x, or its logarithm.
struct NormalCdfDistribution : Traits<0, 4, Effort::kHeavy> {
  struct Params {
    F64 z;  // The wanted tail lies above it.
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    const F64 z = (operand(0) - operand(1)) / operand(2);
    return {Select(operand(3) > 0.0, z, -z)};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates&, bool log) {
    const F64 t = Abs(p.z);
    const F64 factor = NormalTailFactor(t);
    const F64 tail =
        Scaled(Times(WideExp(NormalExponent(t)).parts(), {factor, 0.0}));
    const F64 smaller = Select(t < 64.0, tail, 0.0);
    if (!log) return Select(p.z < 0.0, 1.0 - smaller, smaller);
    return Select(p.z < 0.0, Log1p(-smaller), LogOfNormalTail(t, factor).high);
  }
};
