// Dirichlet: each gamma variate's share of its row's sum. The loops for rows,
// in ../cpu/rows-inl.h and ../gpu/rows-inl.h, call these steps in turn.
struct DirichletDistribution : Traits<5, 1, Effort::kRows> {
  using Params = GammaShape;

  // The weights are summed in this many interleaved columns, so that every
  // device can add them in the same order.
  static constexpr uint32_t kColumns = 16;

  // The largest weight is kept apart, so that the logarithm of its share keeps
  // its digits when the share is nearly 1.
  struct Sum {
    F64 top;
    F64 rest;
  };

  GAMMAD_METHOD static Sum Add(Sum a, Sum b) {
    return {Max(a.top, b.top), (a.rest + b.rest) + Min(a.top, b.top)};
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return PrepareShape(operand(0));
  }

  // `lag` is the component's m, less the largest m of its row. The 2^-64 keeps
  // the sum from overflowing.
  GAMMAD_METHOD static Parts WeightParts(F64 g, F64 lag) {
    return TimesExp(Times(Split(g, 0.5), {1.0, -64.0}), lag * 0x1p64);
  }

  GAMMAD_METHOD static F64 Weight(F64 g, F64 lag) {
    if (All(lag == 0.0)) return g * 0x1p-64;
    return Scaled(WeightParts(g, lag));
  }

  GAMMAD_METHOD static F64 Share(F64 g, F64 lag, F64 weight, Sum sum,
                                 bool log) {
    const F64 total = sum.top + sum.rest;
    if (log) {
      const Parts plain =
          Over(Times(Split(g, 0.5), {1.0, -64.0}), Split(total, 0.5));
      return Select(weight == sum.top, 0.0 - Log1p(sum.rest / sum.top),
                    Compose(plain, lag * 0x1p64, true));
    }
    const Mask normal = weight >= 0x1p-1000;
    if (All(normal)) return weight / total;
    return Select(normal, weight / total,
                  Scaled(Over(WeightParts(g, lag), Split(total, 0.5))));
  }

  // Of one component.
  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Odds().BetaPrime(at[0], at.RestOfRow(), 1);
  }
};
