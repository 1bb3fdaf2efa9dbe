// Gamma between two bounds, by inverting one uniform number. Each tail of the
// sample is a weighted mean of the bounds' tails, so nothing cancels.
struct TruncatedGammaDistribution : Traits<14, 4, Effort::kHeavy> {
  struct Params {
    TailShape shape;
    Parts scale;
    LogTails at_low;
    LogTails at_high;
    Limits bounds;
    Dtype dtype;
  };

  template <typename Operand>
  GAMMAD_METHOD static Mask Allows(Operand operand, Delivery) {
    return operand(1) < operand(2);
  }

  template <typename Operand>
  GAMMAD_METHOD static Params Prepare(Operand operand, Delivery delivery) {
    Params p = {PrepareTails(operand(0)),
                PartsOf(operand(3)),
                NoTails(),
                NoTails(),
                {Max(operand(1), 0.0), operand(2)},
                delivery.dtype};
    // A loop keeps this long code to one copy.
    GAMMAD_NO_UNROLL
    for (int i = 0; i < 2; ++i) {
      p.at_low = p.at_high;
      p.at_high =
          TailsAt(p.shape, i == 0 ? operand(1) : operand(2), operand(3));
    }
    return p;
  }

  template <typename Variates>
  GAMMAD_METHOD static F64 Sample(const Params& p, Variates& variates,
                                  bool log) {
    const F64 u = variates.Unit(kFirstWord);
    const Quantile q =
        QuantileOf(p.shape, {Mix(p.at_high.lower, p.at_low.lower, u),
                             Mix(p.at_low.upper, p.at_high.upper, 1.0 - u)});
    if (!log) return Inside(p.dtype, p.bounds, Scaled(Times(q.x, p.scale)));
    const Parts x = Times(SelectParts(q.tiny, {1.0, 0.0}, q.x), p.scale);
    return Inside(p.dtype,
                  {LogOfBound(p.bounds.bottom), LogOfBound(p.bounds.top)},
                  Compose(x, Select(q.tiny, q.tiny_log, 0.0), true));
  }

  template <typename Exact>
  static auto Tails(const Exact& at) {
    return at.TruncatedGamma(at[0], at[1], at[2], at[3]);
  }

 private:
  GAMMAD_METHOD static LogTails NoTails() { return {{0.0, 0.0}, {0.0, 0.0}}; }

  // Keeps x between the bounds even after it is rounded, if the dtype allows
  // that.
  GAMMAD_METHOD static F64 Inside(Dtype dtype, Limits bounds, F64 x) {
    const Limits held = LimitsWithin(dtype, bounds.bottom, bounds.top);
    const Mask some = held.top < kInfinity;
    return Limited(
        {Select(And(some, bounds.bottom > -kInfinity), held.bottom,
                bounds.bottom),
         Select(And(some, bounds.top < kInfinity), held.top, bounds.top)},
        x);
  }

  GAMMAD_METHOD static F64 LogOfBound(F64 x) {
    return Select(
        x > 0.0,
        Select(x < kInfinity, Compose(PartsOf(x), 0.0, true), kInfinity),
        -kInfinity);
  }

  GAMMAD_METHOD static LogTails TailsAt(const TailShape& shape, F64 x,
                                        F64 scale) {
    const Mask beyond = x / scale == kInfinity;
    Wide log = {-kInfinity, 0.0};
    Mask upper = beyond;
    const Mask inside = And(x > 0.0, Not(beyond));
    if (Any(inside)) {
      const Point at = PointAt(x, scale);
      const Tail tail = TailAt(shape, at);
      const Mask tiny = at.log.high < kLogOfTiny;
      const Wide power_law = WideTimes(
          Plus(Minus(at.log, shape.log_pivot), {PowerLawOffset(shape), 0.0}),
          shape.a);
      log = SelectWide(inside,
                       SelectWide(tiny, power_law,
                                  Plus(tail.exponent, WideLog(tail.factor))),
                       log);
      upper = Or(beyond, And(inside, And(tail.upper, Not(tiny))));
    }
    return BothTails(upper, log);
  }

  // log(weight exp(larger) + (1 - weight) exp(smaller)).
  GAMMAD_METHOD static Wide Mix(Wide larger, Wide smaller, F64 weight) {
    const Wide base = SelectWide(larger.high < -1e300, {-1e300, 0.0}, larger);
    const Wide lag = Minus(smaller, base);
    const Wide ratio =
        WideExp(SelectWide(lag.high < 0.0, lag, {0.0, 0.0})).wide();
    return Plus(base,
                LogOfWide(Plus(WideTimes(ratio, 1.0 - weight), {weight, 0.0})));
  }
};
