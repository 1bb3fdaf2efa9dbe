// One gamma variate's share of two. Their odds are formed before either can
// underflow, so tiny parameters give no NaN and no heap at 1/2.
struct BetaDistribution : Traits<4, 2> {
  static constexpr uint32_t kFirstPartReads = 0b01;
  static constexpr uint32_t kSecondPartReads = 0b10;

  struct Params {
    GammaShape a;
    GammaShape b;
  };

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {PrepareShape(operand(0)), PrepareShape(operand(1))};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const GammaPart first = variates.Gamma(p.a, FirstOfTwo());
    const GammaPart second = variates.Gamma(p.b, SecondOfTwo());
    // Where nothing can leave the normal numbers, this has the same roundings.
    const F64 sum = first.g + second.g;
    if (!log && All(And(first.boost + second.boost == 0.0, sum < 0x1p512)))
      return first.g / sum;
    const Parts g1 = first.parts();
    const Parts g2 = second.parts();
    const F64 t = (first.m() - second.m()) * 0x1p64;
    // The odds are this over g2's fraction.
    const Parts odds = TimesExp({g1.fraction, g1.exponent - g2.exponent}, t);
    if (log) {
      const Mask below = odds.exponent < 0.0;
      const F64 ratio = Select(below, odds.fraction, g2.fraction) /
                        Select(below, g2.fraction, odds.fraction);
      return Select(below, Compose(Over(g1, g2), t, true), 0.0) -
             Log1p(Scaled({ratio, -Abs(odds.exponent)}));
    }
    const F64 s = odds.fraction * Pow2(Clamp(odds.exponent, -200.0, 200.0));
    const F64 share = s / (s + g2.fraction);
    if (!Any(odds.exponent < -200.0)) return share;
    return Scaled({share, Min(odds.exponent + 200.0, 0.0)});
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Odds().BetaPrime(at[0], at[1], 1);
  }
};
