// A function: the x at which either tail of gamma is p, or has the logarithm p.
struct GammaQuantileDistribution : Traits<0, 4, Effort::kHeavy> {
  struct Params {
    F64 p;
    F64 shape;
    F64 scale;
    F64 upper;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery delivery) {
    const Params p = Prepare(operand, delivery);
    const F64 none = delivery.log ? -kInfinity : 0.0;
    const F64 all = delivery.log ? 0.0 : 1.0;
    const Mask at_zero = p.p == Select(p.upper > 0.0, all, none);
    const Mask inside = And(And(p.p > none, p.p < all), p.shape < kInfinity);
    return And(Or(inside, Or(p.p == none, p.p == all)),
               Not(And(at_zero, p.scale == kInfinity)));
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {operand(0), operand(1), operand(2), operand(3)};
  }

  GAMMAD_METHOD static F64 Region(const Params& p, bool log) {
    const F64 tail = log ? Exp(p.p) : p.p;
    const F64 lower = Select(p.upper > 0.0, 1.0 - tail, tail);
    // At a large shape, one formula serves nearly every probability.
    return FirstRegionOf(p.shape) +
           Select(And(lower > 0.0, p.shape < kLargeShape),
                  RoundDown(Min(lower * 8.0, 7.0)), 0.0);
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates&, bool log) {
    const Mask upper = p.upper > 0.0;
    const Wide given = {p.p, 0.0};
    Wide tail = given;
    Wide log_tail = given;
    if (log) {
      tail = WideExp(given).wide();
    } else {
      log_tail = LogOfWide(given);
    }
    const LogTails tails = BothTails(upper, tail, log_tail);
    const Mask zero = Not(tails.lower.high > -kInfinity);
    const Mask infinite =
        Or(Not(tails.upper.high > -kInfinity), p.scale == kInfinity);
    // A lower tail of 0 needs no iteration.
    const Wide lower = SelectWide(infinite, {-kInfinity, 0.0}, tails.lower);
    const Quantile q =
        QuantileOf(PrepareTails(Min(p.shape, kLargest)), {lower, tails.upper});
    return Select(
        zero, 0.0,
        Select(infinite, kInfinity, Scaled(Times(q.x, PartsOf(p.scale)))));
  }
};
