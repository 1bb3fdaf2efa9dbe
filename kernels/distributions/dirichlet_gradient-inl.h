// A function: the derivative by one concentration of a Dirichlet component, or
// of its logarithm. It takes the logarithms of the gamma variates behind the
// row: that of the concentration, that of the sum of the others, and that of
// the component. The last is infinite for the concentration's own component.
struct DirichletGradientDistribution : Traits<0, 4, Effort::kHeavy> {
  struct Params {
    F64 log_gamma;
    F64 log_rest;
    F64 alpha;
    F64 log_other;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery) {
    return Max(operand(0), operand(1)) > -kInfinity;
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {operand(0), operand(1), operand(2), operand(3)};
  }

  GAMMAD_METHOD static F64 Region(const Params& p, bool) {
    return RegionAt(p.alpha, Exp(p.log_gamma));
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates&, bool log) {
    const F64 lag = p.log_gamma - p.log_rest;
    const F64 odds = Exp(-Abs(lag));
    const F64 larger = 1.0 / (odds + 1.0);
    const F64 share = Select(lag < 0.0, odds * larger, larger);
    const F64 rest = Select(lag < 0.0, larger, odds * larger);
    const Mask own = p.log_other == kInfinity;
    F64 factor = Select(own, rest, -share);
    if (!log)
      factor =
          factor * Select(own, share,
                          rest * Exp(Select(p.log_other < p.log_rest,
                                            p.log_other - p.log_rest, 0.0)));
    const F64 slope = Elasticity(p.alpha, Min(Exp(p.log_gamma), kLargest),
                                 Min(p.log_gamma, 709.7)) /
                      p.alpha;
    return Select(factor == 0.0, 0.0, factor * slope);
  }
};
