// Gamma at shape 1, with gamma's bits.
struct ExponentialDistribution : WithGammasBits<1> {
  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PrepareParams(1.0, operand(0));
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Gamma(1, at[0]);
  }
};
