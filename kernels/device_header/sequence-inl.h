// One of a seed's 2^64 independent sequences. Pass it to a kernel by value.
//
// Each distribution has a method that takes its parameters, in the order of
// docs/distributions.md, or their prepared form. Positive ones also have a
// method for the logarithm, which stays finite where the sample has
// underflowed.
class Sequence {
 public:
  GAMMAD_METHOD constexpr explicit Sequence(std::uint64_t seed,
                                            std::uint64_t stream = 0)
      : keys_(internal::KeysOf(seed, stream)) {}

  // Sample `index` of any distribution, or its logarithm.
  template <typename Distribution>
  GAMMAD_METHOD double Sample(std::uint64_t index,
                              const Prepared<Distribution>& prepared,
                              bool log = false) const {
    if (!prepared.valid_ || index >> 56 != 0) return internal::Nan();
    const internal::DefaultFloatMode mode{};
    return mode.Pass(internal::WholeSample<Distribution>(
                         mode.Pass(prepared.params_),
                         internal::FamilyKeys(keys_, Distribution::kFamily),
                         +internal::kLayers, index, log)
                         .value);
  }

  GAMMAD_METHOD double Gamma(std::uint64_t index, double shape,
                             double scale = 1) const {
    return Sample(index, PreparedGamma(shape, scale));
  }
  GAMMAD_METHOD double Gamma(std::uint64_t index,
                             const PreparedGamma& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogGamma(std::uint64_t index, double shape,
                                double scale = 1) const {
    return Sample(index, PreparedGamma(shape, scale), true);
  }
  GAMMAD_METHOD double LogGamma(std::uint64_t index,
                                const PreparedGamma& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double Exponential(std::uint64_t index,
                                   double scale = 1) const {
    return Sample(index, PreparedExponential(scale));
  }
  GAMMAD_METHOD double Exponential(std::uint64_t index,
                                   const PreparedExponential& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogExponential(std::uint64_t index,
                                      double scale = 1) const {
    return Sample(index, PreparedExponential(scale), true);
  }
  GAMMAD_METHOD double LogExponential(
      std::uint64_t index, const PreparedExponential& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double Chisquare(std::uint64_t index, double df) const {
    return Sample(index, PreparedChisquare(df));
  }
  GAMMAD_METHOD double Chisquare(std::uint64_t index,
                                 const PreparedChisquare& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogChisquare(std::uint64_t index, double df) const {
    return Sample(index, PreparedChisquare(df), true);
  }
  GAMMAD_METHOD double LogChisquare(std::uint64_t index,
                                    const PreparedChisquare& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double InverseGamma(std::uint64_t index, double shape,
                                    double scale = 1) const {
    return Sample(index, PreparedInverseGamma(shape, scale));
  }
  GAMMAD_METHOD double InverseGamma(
      std::uint64_t index, const PreparedInverseGamma& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogInverseGamma(std::uint64_t index, double shape,
                                       double scale = 1) const {
    return Sample(index, PreparedInverseGamma(shape, scale), true);
  }
  GAMMAD_METHOD double LogInverseGamma(
      std::uint64_t index, const PreparedInverseGamma& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double Beta(std::uint64_t index, double a, double b) const {
    return Sample(index, PreparedBeta(a, b));
  }
  GAMMAD_METHOD double Beta(std::uint64_t index,
                            const PreparedBeta& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogBeta(std::uint64_t index, double a, double b) const {
    return Sample(index, PreparedBeta(a, b), true);
  }
  GAMMAD_METHOD double LogBeta(std::uint64_t index,
                               const PreparedBeta& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double StandardT(std::uint64_t index, double df) const {
    return Sample(index, PreparedStandardT(df));
  }
  GAMMAD_METHOD double StandardT(std::uint64_t index,
                                 const PreparedStandardT& prepared) const {
    return Sample(index, prepared);
  }

  GAMMAD_METHOD double F(std::uint64_t index, double dfnum,
                         double dfden) const {
    return Sample(index, PreparedF(dfnum, dfden));
  }
  GAMMAD_METHOD double F(std::uint64_t index, const PreparedF& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogF(std::uint64_t index, double dfnum,
                            double dfden) const {
    return Sample(index, PreparedF(dfnum, dfden), true);
  }
  GAMMAD_METHOD double LogF(std::uint64_t index,
                            const PreparedF& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double Normal(std::uint64_t index, double loc = 0,
                              double scale = 1) const {
    return Sample(index, PreparedNormal(loc, scale));
  }
  GAMMAD_METHOD double Normal(std::uint64_t index,
                              const PreparedNormal& prepared) const {
    return Sample(index, prepared);
  }

  GAMMAD_METHOD double Uniform(std::uint64_t index, double low = 0,
                               double high = 1) const {
    return Sample(index, PreparedUniform(low, high));
  }
  GAMMAD_METHOD double Uniform(std::uint64_t index,
                               const PreparedUniform& prepared) const {
    return Sample(index, prepared);
  }

  GAMMAD_METHOD std::int64_t Poisson(std::uint64_t index, double lam) const {
    return Count(index, PreparedPoisson(lam));
  }
  GAMMAD_METHOD std::int64_t Poisson(std::uint64_t index,
                                     const PreparedPoisson& prepared) const {
    return Count(index, prepared);
  }

  GAMMAD_METHOD std::int64_t NegativeBinomial(std::uint64_t index, double n,
                                              double p) const {
    return Count(index, PreparedNegativeBinomial(n, p));
  }
  GAMMAD_METHOD std::int64_t NegativeBinomial(
      std::uint64_t index, const PreparedNegativeBinomial& prepared) const {
    return Count(index, prepared);
  }

  GAMMAD_METHOD double NoncentralChisquare(std::uint64_t index, double df,
                                           double nonc) const {
    return Sample(index, PreparedNoncentralChisquare(df, nonc));
  }
  GAMMAD_METHOD double NoncentralChisquare(
      std::uint64_t index, const PreparedNoncentralChisquare& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogNoncentralChisquare(std::uint64_t index, double df,
                                              double nonc) const {
    return Sample(index, PreparedNoncentralChisquare(df, nonc), true);
  }
  GAMMAD_METHOD double LogNoncentralChisquare(
      std::uint64_t index, const PreparedNoncentralChisquare& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double CompoundPoissonGamma(std::uint64_t index, double lam,
                                            double shape,
                                            double scale = 1) const {
    return Sample(index, PreparedCompoundPoissonGamma(lam, shape, scale));
  }
  GAMMAD_METHOD double CompoundPoissonGamma(
      std::uint64_t index, const PreparedCompoundPoissonGamma& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogCompoundPoissonGamma(std::uint64_t index, double lam,
                                               double shape,
                                               double scale = 1) const {
    return Sample(index, PreparedCompoundPoissonGamma(lam, shape, scale), true);
  }
  GAMMAD_METHOD double LogCompoundPoissonGamma(
      std::uint64_t index, const PreparedCompoundPoissonGamma& prepared) const {
    return Sample(index, prepared, true);
  }

  GAMMAD_METHOD double TruncatedGamma(std::uint64_t index, double shape,
                                      double low, double high,
                                      double scale = 1) const {
    return Sample(index, PreparedTruncatedGamma(shape, low, high, scale));
  }
  GAMMAD_METHOD double TruncatedGamma(
      std::uint64_t index, const PreparedTruncatedGamma& prepared) const {
    return Sample(index, prepared);
  }
  GAMMAD_METHOD double LogTruncatedGamma(std::uint64_t index, double shape,
                                         double low, double high,
                                         double scale = 1) const {
    return Sample(index, PreparedTruncatedGamma(shape, low, high, scale), true);
  }
  GAMMAD_METHOD double LogTruncatedGamma(
      std::uint64_t index, const PreparedTruncatedGamma& prepared) const {
    return Sample(index, prepared, true);
  }

  // Writes row `index`, or its logarithms. `out` must not overlap `alpha`. It
  // needs no other memory, and so makes each variate three times.
  GAMMAD_METHOD void Dirichlet(std::uint64_t index, const double* alpha,
                               std::uint32_t width, double* out,
                               bool log = false) const {
    using D = internal::DirichletDistribution;
    const internal::DefaultFloatMode mode{};
    const internal::PhiloxKeys family = internal::FamilyKeys(keys_, D::kFamily);
    bool valid = index >> 56 == 0;
    internal::F64 most = -internal::kInfinity;
    D::Sum total = {0.0, 0.0};
    for (int pass = 0; pass < 3; ++pass) {
      for (std::uint32_t c = 0; c < D::kColumns && c < width; ++c) {
        D::Sum column = {0.0, 0.0};
        for (std::uint32_t k = c; k < width; k += D::kColumns) {
          valid = valid && internal::FromZero(alpha[k]);
          const internal::GammaPart part =
              Component(family, index, k, mode.Pass(valid ? alpha[k] : 1.0));
          most = internal::Max(most, part.m());
          if (pass == 0) continue;
          const internal::F64 weight = D::Weight(part.g, part.m() - most);
          column = D::Add(column, {weight, 0.0});
          if (pass == 1) continue;
          out[k] = valid && most > -internal::kInfinity
                       ? mode.Pass(D::Share(part.g, part.m() - most, weight,
                                            total, log)
                                       .value)
                       : internal::Nan();
        }
        if (pass == 1) total = D::Add(total, column);
      }
    }
  }

 private:
  template <typename Distribution>
  GAMMAD_METHOD std::int64_t Count(
      std::uint64_t index, const Prepared<Distribution>& prepared) const {
    return prepared.valid_ && index >> 56 == 0
               ? static_cast<std::int64_t>(Sample(index, prepared))
               : -1;
  }

  GAMMAD_METHOD static internal::GammaPart Component(internal::PhiloxKeys keys,
                                                     std::uint64_t index,
                                                     std::uint32_t k,
                                                     double alpha) {
    keys.stream_low ^= k;
    internal::OneSample<false, const std::uint64_t*> variates(
        keys, internal::kLayers, index & ~std::uint64_t{internal::kRowSize},
        internal::IsInOddRow(index));
    return variates.Gamma(internal::PrepareShape(alpha), internal::OnlyGamma());
  }

  internal::PhiloxKeys keys_;
};
