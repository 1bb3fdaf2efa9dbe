namespace internal {

template <typename Function, typename... Numbers>
GAMMAD_FN double Evaluate(bool valid, bool log, Numbers... numbers) {
  const auto params =
      PrepareOrNot<Function>(valid, {Dtype::kF64, log}, numbers...);
  if (!valid) return Nan();
  const DefaultFloatMode mode{};
  return mode.Pass(Function::Sample(mode.Pass(params), valid, log).value);
}

}  // namespace internal

// Gamma's tails and gradients, as docs/tails.md describes them. Bad arguments
// give NaN.

GAMMAD_METHOD double GammaCdf(double x, double shape, double scale = 1,
                              bool upper = false, bool log = false) {
  return internal::Evaluate<internal::GammaCdfDistribution>(
      internal::Number(x) && internal::AboveZero(shape) &&
          internal::AboveZero(scale),
      log, x, shape, scale, upper ? 1.0 : 0.0);
}

GAMMAD_METHOD double GammaQuantile(double p, double shape, double scale = 1,
                                   bool upper = false, bool log = false) {
  return internal::Evaluate<internal::GammaQuantileDistribution>(
      internal::Number(p) && internal::AboveZero(shape) &&
          internal::AboveZero(scale),
      log, p, shape, scale, upper ? 1.0 : 0.0);
}

GAMMAD_METHOD double NormalCdf(double x, double loc = 0, double scale = 1,
                               bool upper = false, bool log = false) {
  return internal::Evaluate<internal::NormalCdfDistribution>(
      internal::Number(x) && internal::Finite(loc) && internal::Positive(scale),
      log, x, loc, scale, upper ? 1.0 : 0.0);
}

GAMMAD_METHOD double NormalQuantile(double p, double loc = 0, double scale = 1,
                                    bool upper = false, bool log = false) {
  return internal::Evaluate<internal::NormalQuantileDistribution>(
      internal::Number(p) && internal::Finite(loc) && internal::Positive(scale),
      log, p, loc, scale, upper ? 1.0 : 0.0);
}

GAMMAD_METHOD double GammaShapeGradient(double x, double shape,
                                        double scale = 1, bool log = false) {
  return internal::Evaluate<internal::GammaShapeGradientDistribution>(
      internal::Number(x) && internal::Positive(shape) &&
          internal::Positive(scale),
      log, x, shape, scale);
}

GAMMAD_METHOD double DirichletGradient(double log_gamma, double log_rest,
                                       double alpha,
                                       double log_other = internal::kInfinity,
                                       bool log = false) {
  return internal::Evaluate<internal::DirichletGradientDistribution>(
      log_gamma < internal::kInfinity && log_rest < internal::kInfinity &&
          internal::Positive(alpha) && internal::Number(log_other),
      log, log_gamma, log_rest, alpha, log_other);
}
