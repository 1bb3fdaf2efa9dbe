namespace internal {

// These go by the bits, which no flag or mode can change.
GAMMAD_FN bool Finite(double x) { return Bits(Abs(x)) < kExponentMask; }
GAMMAD_FN bool Number(double x) { return Bits(Abs(x)) <= kExponentMask; }
GAMMAD_FN bool Positive(double x) { return Bits(x) - 1 < kExponentMask - 1; }
GAMMAD_FN bool AboveZero(double x) { return Bits(x) - 1 < kExponentMask; }
GAMMAD_FN bool FromZero(double x) { return Positive(x) || Bits(Abs(x)) == 0; }
GAMMAD_FN bool Chance(double x) { return Bits(x) - 1 < Bits(1.0); }
GAMMAD_FN bool UpTo(double x, double most) {
  return Bits(Abs(x)) == 0 || Bits(x) <= Bits(most);
}

// As an f64, or -1 if none holds it.
template <typename Number>
GAMMAD_FN double Trials(Number n) {
  const auto wide = static_cast<double>(n);
  return UpTo(wide, 0x1p62) && static_cast<Number>(wide) == n ? wide : -1;
}

GAMMAD_FN double Nan() { return FromBits(0x7FF8000000000000U).value; }

// Gives the Params, and clears `valid` if the numbers do not go together.
template <typename Distribution, typename... Numbers>
GAMMAD_FN typename Distribution::Params PrepareOrNot(bool& valid,
                                                     Delivery delivery,
                                                     Numbers... numbers) {
  const DefaultFloatMode mode{};
  // Any numbers in their ranges will do for those that are not.
  const double operands[] = {mode.Pass(valid ? numbers : 1.0)...};
  const auto operand = [&](std::uint32_t k) { return F64(operands[k]); };
  valid = mode.Pass(valid && Distribution::Allows(operand, delivery));
  return mode.Pass(Distribution::Prepare(operand, delivery));
}

}  // namespace internal

// A distribution's parameters, prepared once for many samples. It may be made
// on the host and passed to a kernel.
template <typename Distribution>
class Prepared {
 public:
  // Whether the parameters were good.
  GAMMAD_METHOD bool valid() const { return valid_; }

 protected:
  template <typename... Numbers>
  GAMMAD_METHOD explicit Prepared(bool valid, Numbers... numbers)
      : valid_(valid),
        params_(internal::PrepareOrNot<Distribution>(
            valid_,
            {Distribution::kCounts ? internal::Dtype::kI64
                                   : internal::Dtype::kF64,
             false},
            numbers...)) {}

 private:
  friend class Sequence;

  bool valid_;
  typename Distribution::Params params_;
};

// The mean is shape * scale. For a rate, the daemon takes the scale 1 / rate.
struct PreparedGamma : Prepared<internal::GammaDistribution> {
  GAMMAD_METHOD explicit PreparedGamma(double shape, double scale = 1)
      : Prepared(internal::Positive(shape) && internal::Positive(scale), shape,
                 scale) {}
};

struct PreparedExponential : Prepared<internal::ExponentialDistribution> {
  GAMMAD_METHOD explicit PreparedExponential(double scale = 1)
      : Prepared(internal::Positive(scale), scale) {}
};

struct PreparedChisquare : Prepared<internal::ChisquareDistribution> {
  GAMMAD_METHOD explicit PreparedChisquare(double df)
      : Prepared(internal::Positive(df), df) {}
};

struct PreparedInverseGamma : Prepared<internal::InverseGammaDistribution> {
  GAMMAD_METHOD explicit PreparedInverseGamma(double shape, double scale = 1)
      : Prepared(internal::Positive(shape) && internal::Positive(scale), shape,
                 scale) {}
};

struct PreparedBeta : Prepared<internal::BetaDistribution> {
  GAMMAD_METHOD explicit PreparedBeta(double a, double b)
      : Prepared(internal::Positive(a) && internal::Positive(b), a, b) {}
};

struct PreparedStandardT : Prepared<internal::StandardTDistribution> {
  GAMMAD_METHOD explicit PreparedStandardT(double df)
      : Prepared(internal::Positive(df), df) {}
};

struct PreparedF : Prepared<internal::FDistribution> {
  GAMMAD_METHOD explicit PreparedF(double dfnum, double dfden)
      : Prepared(internal::Positive(dfnum) && internal::Positive(dfden), dfnum,
                 dfden) {}
};

struct PreparedNormal : Prepared<internal::NormalDistribution> {
  GAMMAD_METHOD explicit PreparedNormal(double loc = 0, double scale = 1)
      : Prepared(internal::Finite(loc) && internal::FromZero(scale), loc,
                 scale) {}
};

struct PreparedUniform : Prepared<internal::UniformDistribution> {
  GAMMAD_METHOD explicit PreparedUniform(double low = 0, double high = 1)
      : Prepared(internal::Finite(low) && internal::Finite(high), low, high) {}
};

struct PreparedPoisson : Prepared<internal::PoissonDistribution> {
  GAMMAD_METHOD explicit PreparedPoisson(double lam)
      : Prepared(internal::FromZero(lam), lam) {}
};

struct PreparedNegativeBinomial
    : Prepared<internal::NegativeBinomialDistribution> {
  GAMMAD_METHOD explicit PreparedNegativeBinomial(double n, double p)
      : Prepared(internal::Positive(n) && internal::Chance(p), n, p) {}
};

struct PreparedBinomial : Prepared<internal::BinomialDistribution> {
  template <typename Number>
  GAMMAD_METHOD explicit PreparedBinomial(Number n, double p)
      : Prepared(
            internal::FromZero(internal::Trials(n)) && internal::UpTo(p, 1),
            internal::Trials(n), p) {}
};

struct PreparedNoncentralChisquare
    : Prepared<internal::NoncentralChisquareDistribution> {
  GAMMAD_METHOD explicit PreparedNoncentralChisquare(double df, double nonc)
      : Prepared(internal::Positive(df) && internal::FromZero(nonc), df, nonc) {
  }
};

struct PreparedCompoundPoissonGamma
    : Prepared<internal::CompoundPoissonGammaDistribution> {
  GAMMAD_METHOD explicit PreparedCompoundPoissonGamma(double lam, double shape,
                                                      double scale = 1)
      : Prepared(internal::FromZero(lam) && internal::Positive(shape) &&
                     internal::Positive(scale),
                 lam, shape, scale) {}
};

struct PreparedTruncatedGamma : Prepared<internal::TruncatedGammaDistribution> {
  GAMMAD_METHOD explicit PreparedTruncatedGamma(double shape, double low,
                                                double high, double scale = 1)
      : Prepared(internal::Positive(shape) && internal::Number(low) &&
                     internal::AboveZero(high) && internal::Positive(scale),
                 shape, low, high, scale) {}
};
