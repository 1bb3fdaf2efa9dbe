// One of a seed's 2^64 independent sequences. Pass it to a kernel by value.
//
// Each distribution has a method that takes an index and then its parameters,
// as the constructor of its prepared form names them, or that form itself.
// Positive ones also have a method for the logarithm, which stays finite where
// the sample has underflowed.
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

  template <typename... Given>
  GAMMAD_METHOD double Gamma(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedGamma(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogGamma(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedGamma(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double Exponential(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedExponential(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogExponential(std::uint64_t index,
                                      Given... given) const {
    return Sample(index, PreparedExponential(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double Chisquare(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedChisquare(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogChisquare(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedChisquare(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double InverseGamma(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedInverseGamma(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogInverseGamma(std::uint64_t index,
                                       Given... given) const {
    return Sample(index, PreparedInverseGamma(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double Beta(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedBeta(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogBeta(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedBeta(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double StandardT(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedStandardT(given...));
  }

  template <typename... Given>
  GAMMAD_METHOD double F(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedF(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogF(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedF(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double Normal(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedNormal(given...));
  }

  template <typename... Given>
  GAMMAD_METHOD double Uniform(std::uint64_t index, Given... given) const {
    return Sample(index, PreparedUniform(given...));
  }

  template <typename... Given>
  GAMMAD_METHOD std::int64_t Poisson(std::uint64_t index,
                                     Given... given) const {
    return Count(index, PreparedPoisson(given...));
  }

  template <typename... Given>
  GAMMAD_METHOD std::int64_t NegativeBinomial(std::uint64_t index,
                                              Given... given) const {
    return Count(index, PreparedNegativeBinomial(given...));
  }

  template <typename... Given>
  GAMMAD_METHOD std::int64_t Binomial(std::uint64_t index,
                                      Given... given) const {
    return Count(index, PreparedBinomial(given...));
  }

  template <typename... Given>
  GAMMAD_METHOD double NoncentralChisquare(std::uint64_t index,
                                           Given... given) const {
    return Sample(index, PreparedNoncentralChisquare(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogNoncentralChisquare(std::uint64_t index,
                                              Given... given) const {
    return Sample(index, PreparedNoncentralChisquare(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double CompoundPoissonGamma(std::uint64_t index,
                                            Given... given) const {
    return Sample(index, PreparedCompoundPoissonGamma(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogCompoundPoissonGamma(std::uint64_t index,
                                               Given... given) const {
    return Sample(index, PreparedCompoundPoissonGamma(given...), true);
  }

  template <typename... Given>
  GAMMAD_METHOD double TruncatedGamma(std::uint64_t index,
                                      Given... given) const {
    return Sample(index, PreparedTruncatedGamma(given...));
  }
  template <typename... Given>
  GAMMAD_METHOD double LogTruncatedGamma(std::uint64_t index,
                                         Given... given) const {
    return Sample(index, PreparedTruncatedGamma(given...), true);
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

  // Writes row `index`: how many of n trials fall to each component.
  GAMMAD_METHOD void Multinomial(std::uint64_t index, std::int64_t n,
                                 const double* pvals, std::uint32_t width,
                                 std::int64_t* out) const {
    using D = internal::MultinomialDistribution;
    const internal::DefaultFloatMode mode{};
    const auto chance = [&](std::uint32_t k) {
      return internal::F64(mode.Pass(pvals[k]));
    };
    bool valid = index >> 56 == 0 && n >= 0 && n <= std::int64_t{1} << 53;
    D::Rest rest = D::Start(static_cast<double>(n));
    for (std::uint32_t k = 0; k < width; ++k) {
      valid = valid && internal::FromZero(pvals[k]);
      if (valid) D::Add(rest, chance(k));
      out[k] = -1;
    }
    if (!valid || !D::AddsUpToOne(rest.sum)) return;
    internal::WholeCounts<D>(
        rest, chance, width, internal::FamilyKeys(keys_, D::kFamily), index,
        [&](std::uint32_t k, internal::F64 count) {
          out[k] = static_cast<std::int64_t>(mode.Pass(count.value));
        });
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
