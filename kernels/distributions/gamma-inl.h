// Gamma. Its steps are in the shared arithmetic, since most distributions rest
// on them.
struct GammaDistribution : WithGammasBits<2> {
  static constexpr bool kTakesFloor = true;

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PrepareParams(operand(0), operand(1));
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Gamma(at[0], at[1]);
  }
};
