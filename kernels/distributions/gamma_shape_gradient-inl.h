// A function: the derivative of a gamma sample x by its shape. With log, x is
// the sample's logarithm, and so is what is derived.
struct GammaShapeGradientDistribution : Traits<0, 3, Effort::kHeavy> {
  struct Params {
    F64 x;
    F64 shape;
    F64 scale;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery delivery) {
    const Params p = Prepare(operand, delivery);
    return Or(delivery.log, p.x >= 0.0);
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery) {
    return {operand(0), operand(1), operand(2)};
  }

  GAMMAD_METHOD static F64 Region(const Params& p, bool log) {
    return RegionAt(p.shape, (log ? Exp(p.x) : p.x) / p.scale);
  }

  GAMMAD_METHOD static Point PointOfLog(F64 log_x, F64 scale) {
    Wide log_scale = {0.0, 0.0};
    if (!All(scale == 1.0)) log_scale = WideLog(PartsOf(scale));
    const Wide log = Minus({log_x, 0.0}, log_scale);
    return {Min(Scaled(WideExp(log).parts()), kLargest), log};
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates&, bool log) {
    const Point at = log ? PointOfLog(p.x, p.scale) : PointAt(p.x, p.scale);
    const F64 slope = Elasticity(p.shape, at.x, at.log.high) / p.shape;
    if (log) return Select(at.log.high > 709.7, 0.0, slope);
    return Select(And(p.x > 0.0, p.x < kInfinity), p.x * slope, Abs(p.x));
  }
};
