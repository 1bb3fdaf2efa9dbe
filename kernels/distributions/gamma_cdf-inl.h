// A function: either tail of gamma at x, or its logarithm.
struct GammaCdfDistribution : Traits<0, 4, Effort::kHeavy> {
  struct Params {
    F64 x;
    F64 shape;
    F64 scale;
    F64 upper;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery delivery) {
    const Params p = Prepare(operand, delivery);
    return Or(Abs(p.x) < kInfinity, p.scale < kInfinity);
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {operand(0), operand(1), operand(2), operand(3)};
  }

  GAMMAD_METHOD static F64 Region(const Params& p, bool) {
    return RegionAt(p.shape, p.x / p.scale);
  }

  static constexpr uint32_t kLawOperand = 1;
  GAMMAD_METHOD static TailShape Law(const Params& p) {
    return PrepareTails(Min(p.shape, kLargest));
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates&, bool log) {
    return ValueUnder(Law(p), p, log);
  }

  GAMMAD_METHOD static F64 ValueUnder(const TailShape& law, const Params& p,
                                      bool log) {
    const Tail tail = TailAt(law, PointAt(p.x, p.scale));
    const Mask beyond = p.x / p.scale == kInfinity;
    const Mask inside =
        And(And(p.x > 0.0, Not(beyond)), Max(p.shape, p.scale) < kInfinity);
    // At an end of the range, the tail that is 0 takes the computed one's
    // place.
    const Mask upper = Or(beyond, And(inside, tail.upper));
    const Mask wanted = p.upper > 0.0;
    const Mask direct = Or(And(wanted, upper), Not(Or(wanted, upper)));
    F64 value = 0.0;
    if (!log || !All(direct)) value = Select(inside, tail.value(), 0.0);
    if (!log) return Select(direct, value, 1.0 - value);
    const F64 own = Plus(tail.exponent, WideLog(tail.factor)).high;
    return Select(direct, Select(inside, own, -kInfinity), Log1p(-value));
  }
};
