// Gamma at half the degrees of freedom and scale 2, with gamma's bits.
struct ChisquareDistribution : WithGammasBits<1> {
  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PrepareParams(Half(operand(0)), 2.0);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Gamma(at[0] / 2, 2);
  }
};
