// Uniform from `low` up to `high`. It stays below `high` in every dtype.
struct UniformDistribution : Traits<9, 2, Effort::kLight> {
  struct Params {
    F64 low;
    F64 span;
    F64 factor;
    Limits limits;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery) {
    return operand(1) >= operand(0);
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery delivery) {
    const F64 low = operand(0);
    const F64 high = operand(1);
    const Mask fits = high - low < kInfinity;
    const F64 unit = Select(fits, 1.0, 0.5);
    return {low * unit, high * unit - low * unit, Select(fits, 1.0, 2.0),
            LimitsWithin(delivery.dtype, low, Before(high))};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates, bool) {
    return Limited(p.limits,
                   Fma(variates.Unit(kSharedWord), p.span, p.low) * p.factor);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Uniform(at[0], at[1]);
  }
};
