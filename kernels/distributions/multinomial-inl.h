// Multinomial: each component's count is binomial, of the trials that those
// before it have left. Params and Sample are of one component.
struct MultinomialDistribution : Traits<16, 2, Effort::kRows>,
                                 OfBinomialCounts {
  static constexpr bool kCounts = true;

  // What the components that are still to come have together.
  struct Rest {
    F64 trials;
    F64 sum;       // Of their chances.
    F64 error;     // What the roundings have taken from the sum.
    F64 possible;  // How many have a chance above 0.
  };

  GAMMAD_METHOD static Rest Start(F64 trials) {
    return {trials + 0.0, 0.0, 0.0, 0.0};
  }

  // With a sign of -1, it takes the chance away.
  GAMMAD_METHOD static void Add(Rest& rest, F64 chance, double sign = 1) {
    const F64 x = chance * sign;
    const F64 sum = rest.sum + x;
    const F64 taken = sum - rest.sum;
    rest.error = rest.error + ((rest.sum - (sum - taken)) + (x - taken));
    rest.sum = sum;
    rest.possible = rest.possible + Select(chance > 0.0, sign, 0.0);
  }

  // For the sum of a whole row. It allows for chances that were computed in
  // f32, and they are used in proportion.
  GAMMAD_METHOD static Mask AddsUpToOne(F64 sum) {
    return Abs(sum - 1.0) < 1e-5;
  }

  // Of a trial that is left: the lesser of its chances to fall to a component
  // and to pass it, and a lean as in Params.
  struct Share {
    F64 chance;
    F64 lean;
  };

  // The next component's. The caller takes its count from the trials.
  GAMMAD_METHOD static Share Take(Rest& rest, F64 chance) {
    Add(rest, chance, -1);
    const F64 others =
        Select(rest.possible > 0.0, Max(rest.sum + rest.error, 0.0), 0.0);
    const F64 least = Min(chance, others);
    return {Select(least > 0.0, least / (chance + others), 0.0),
            chance - others};
  }

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery) {
    return RoundDown(operand(1)) == operand(1);
  }

  // The kernels for other distributions are compiled with this one too.
  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand, Delivery) {
    return {PrepareBinomial(0.0, 0.0), 0.0};
  }

  // Of one component.
  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.Binomial(at[1], at[0], at.RestOfRow());
  }
};
