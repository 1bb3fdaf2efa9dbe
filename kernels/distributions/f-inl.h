// Snedecor's F: the ratio of two chi-squareds' means.
struct FDistribution : Traits<7, 2> {
  static constexpr uint32_t kFirstPartReads = 0b01;
  static constexpr uint32_t kSecondPartReads = 0b10;

  struct Params {
    GammaShape above;
    GammaShape below;
    Parts factor;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    const F64 a = Half(operand(0));
    const F64 b = Half(operand(1));
    return {PrepareShape(a), PrepareShape(b), Over(PartsOf(b), PartsOf(a))};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const GammaPart first = variates.Gamma(p.above, FirstOfTwo());
    const GammaPart second = variates.Gamma(p.below, SecondOfTwo());
    return Compose(Times(Over(first.parts(), second.parts()), p.factor),
                   (first.m() - second.m()) * 0x1p64, log);
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.BetaPrime(at[0] / 2, at[1] / 2, at[1] / at[0]);
  }
};
