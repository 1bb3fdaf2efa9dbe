// The sum of a Poisson count of gamma variates: Tweedie's distribution.
struct CompoundPoissonGammaDistribution : Traits<13, 3> {
  struct Params {
    PoissonMean events;
    F64 shape;
    Parts scale;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {PreparePoisson(operand(0)), operand(1), PartsOf(operand(2))};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const F64 n = variates.Count(p.events, 1);
    // A gamma variate of such a shape equals it.
    const Mask huge = n * p.shape == kInfinity;
    const Mask none = n == 0.0;
    // Those two need no variate, and this shape makes a quick one.
    const GammaPart g = variates.Gamma(
        PrepareShape(Select(Or(huge, none), 200.0, n * p.shape)), OnlyGamma());
    Parts sum = g.parts();
    if (Any(huge))
      sum = SelectParts(huge, Times(PartsOf(n), PartsOf(p.shape)), sum);
    return Select(none, log ? -kInfinity : 0.0,
                  Compose(Times(sum, p.scale), g.m() * 0x1p64, log));
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.PoissonMixture(at[0], 0, at[1], at[2]);
  }
};
