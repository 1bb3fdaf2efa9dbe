// The normal distribution, from the ziggurat that gamma uses.
struct NormalDistribution : Traits<8, 2, Effort::kLight> {
  struct Params {
    F64 loc;
    F64 scale;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {operand(0), operand(1)};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates, bool) {
    return Fma(variates.Normal(kSharedWord), p.scale, p.loc);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Normal(at[0], at[1]);
  }
};
