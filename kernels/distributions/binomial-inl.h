// The successes in n trials.
struct BinomialDistribution : Traits<15, 2>, OfBinomialCounts {
  static constexpr bool kCounts = true;

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery) {
    return RoundDown(operand(0)) == operand(0);
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    const F64 p = operand(1);
    return {PrepareBinomial(operand(0), Min(p, 1.0 - p)), p - 0.5};
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Binomial(at[0], at[1], 1 - at[1]);
  }
};
