// Student's t: a normal over the root of a chi-squared's mean.
struct StandardTDistribution : Traits<6, 1> {
  static constexpr uint32_t kSecondPartReads = 0b1;

  struct Params {
    GammaShape shape;
    Parts half_df;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    const F64 half_df = Half(operand(0));
    return {PrepareShape(half_df), PartsOf(half_df)};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates, bool) {
    const F64 z = variates.Normal(kFirstWord);
    const GammaPart g = variates.Gamma(p.shape, SecondOfTwo());
    const Parts ratio = Over(p.half_df, g.parts());
    const F64 e = RoundDown(ratio.exponent * 0.5);
    const F64 root = Sqrt(ratio.fraction * Pow2(ratio.exponent - e * 2.0));
    const F64 x = Compose({Abs(z) * root, e}, -g.m() * 0x1p63, false);
    return Select(z < 0.0, -x, x);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Symmetric(at.Squared().BetaPrime(0.5, at[0] / 2, at[0]));
  }
};
