// Gamma. Its steps are in the shared arithmetic, since most distributions rest
// on them.
struct GammaDistribution : Traits<0, 2, Effort::kLight> {
  static constexpr bool kTakesFloor = true;

  using Params = ParamsOf<F64>;

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PrepareParams(operand(0), operand(1));
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    return SampleGamma(p, variates, log);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Gamma(at[0], at[1]);
  }
};
