// Poisson's counts.
struct PoissonDistribution : Traits<10, 1> {
  static constexpr bool kCounts = true;

  using Params = PoissonMean;

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery delivery) {
    return Or(delivery.dtype != Dtype::kI64, Not(operand(0) > kMostInt64Mean));
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PreparePoisson(operand(0));
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates, bool) {
    return variates.Count(p, 0);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Poisson(at[0]);
  }
};
