// Gamma at half the degrees of freedom and scale 2, with gamma's bits.
struct ChisquareDistribution : Traits<0, 1, Effort::kLight> {
  using Params = ParamsOf<F64>;

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PrepareParams(Half(operand(0)), 2.0);
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    return SampleGamma(p, variates, log);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Gamma(at[0] / 2, 2);
  }
};
