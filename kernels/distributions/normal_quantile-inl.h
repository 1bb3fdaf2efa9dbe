// A function: the x at which either tail of the normal distribution is p, or
// has the logarithm p.
struct NormalQuantileDistribution : Traits<0, 4, Effort::kHeavy> {
  struct Params {
    F64 p;
    F64 loc;
    F64 scale;
    F64 upper;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery delivery) {
    const F64 p = operand(0);
    return delivery.log ? Not(p > 0.0) : And(p >= 0.0, Not(p > 1.0));
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {operand(0), operand(1), operand(2), operand(3)};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates&, bool log) {
    const Wide given = {p.p, 0.0};
    Wide tail = given;
    if (log) tail = WideExp(given).wide();
    const F64 central = Minus({0.5, 0.0}, tail).high;
    const Mask smaller = central >= 0.0;
    Wide other = Minus({1.0, 0.0}, tail);
    const F64 product = tail.high * other.high * 4.0;
    const Mask near = product >= kLeastNearProduct;
    F64 t = NormalPointNear(Abs(central), Select(near, product, 1.0));
    if (!All(near)) {
      // Near a logarithm of 0, the other tail is the logarithm's size.
      if (log) other = SelectWide(p.p > -0x1p-60, {-p.p, 0.0}, other);
      Wide log_tail = LogOfWide(SelectWide(smaller, tail, other));
      if (log) log_tail = SelectWide(smaller, given, log_tail);
      t = Select(near, t, NormalPointFar(log_tail));
    }
    const Mask upper = p.upper > 0.0;
    const Mask above = Or(And(upper, smaller), Not(Or(upper, smaller)));
    return Fma(Select(above, t, -t), p.scale, p.loc);
  }
};
