// The failures before the n-th success: a Poisson count whose mean is gamma.
struct NegativeBinomialDistribution : Traits<11, 2> {
  static constexpr bool kCounts = true;
  static constexpr uint32_t kFirstPartReads = 0b01;

  struct Params {
    GammaShape shape;
    Parts odds;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery delivery) {
    if (delivery.dtype != Dtype::kI64) return true;
    // No gamma variate of shape n is above this.
    const F64 most = operand(0) + Fma(Sqrt(operand(0)), 13.0, 200.0);
    return Not(most * (1.0 - operand(1)) > operand(1) * kMostInt64Mean);
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {PrepareShape(operand(0)),
            Over({1.0 - operand(1), 0.0}, PartsOf(operand(1)))};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates, bool) {
    const GammaPart g = variates.Gamma(p.shape, OnlyGamma());
    const F64 mean = Compose(Times(g.parts(), p.odds), g.m() * 0x1p64, false);
    return variates.Count(PreparePoisson(mean), 1);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.NegativeBinomial(at[0], at[1]);
  }
};
