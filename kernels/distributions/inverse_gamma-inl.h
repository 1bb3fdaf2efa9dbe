// The scale over a gamma variate.
struct InverseGammaDistribution : Traits<3, 2> {
  struct Params {
    GammaShape shape;
    Parts scale;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {PrepareShape(operand(0)), PartsOf(operand(1))};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const GammaPart g = variates.Gamma(p.shape, OnlyGamma());
    return Compose(Over(p.scale, g.parts()), -g.m() * 0x1p64, log);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Reciprocal().Gamma(at[0], 1 / at[1]).Swapped();
  }
};
