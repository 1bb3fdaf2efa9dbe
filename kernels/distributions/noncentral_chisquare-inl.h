// A chi-squared whose degrees of freedom grow by twice a Poisson count.
struct NoncentralChisquareDistribution : Traits<12, 2> {
  static constexpr uint32_t kFirstPartReads = 0b10;

  struct Params {
    F64 half_df;
    PoissonMean extra;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {Half(operand(0)), PreparePoisson(operand(1) * 0.5)};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const F64 shape = p.half_df + variates.Count(p.extra, 1);
    const GammaPart g = variates.Gamma(PrepareShape(shape), OnlyGamma());
    // This has the same roundings.
    if (!log && All(g.boost == 0.0)) return g.g * 2.0;
    return Compose(Times(g.parts(), {1.0, 1.0}), g.m() * 0x1p64, log);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.PoissonMixture(at[1] / 2, at[0] / 2, 1, 2);
  }
};
