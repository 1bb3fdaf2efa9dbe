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
      : valid_(valid) {
    const internal::DefaultFloatMode mode{};
    // Any valid parameters will do for those that are not.
    const double operands[] = {mode.Pass(valid ? numbers : 1.0)...};
    params_ = mode.Pass(Distribution::Prepare(
        [&](std::uint32_t k) { return internal::F64(operands[k]); }));
  }

  // By its bits, which no flag or mode can change.
  GAMMAD_METHOD static bool Positive(double x) {
    return internal::Bits(x) - 1 < internal::kExponentMask - 1;
  }

 private:
  friend class Sequence;

  typename Distribution::Params params_;
  bool valid_;
};

// The mean is shape * scale. For a rate, the daemon takes the
// scale 1 / rate.
struct PreparedGamma : Prepared<internal::GammaDistribution> {
  GAMMAD_METHOD explicit PreparedGamma(double shape, double scale = 1)
      : Prepared(Positive(shape) && Positive(scale), shape, scale) {}
};

// One of a seed's 2^64 independent sequences. Pass it to a kernel by value.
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
    if (!prepared.valid_ || index >> 56 != 0)
      return internal::FromBits(0x7FF8000000000000U).value;
    const internal::DefaultFloatMode mode{};
    const internal::RandomBits bits(keys_, index, internal::IsInOddRow(index));
    return mode.Pass(
        Distribution::Sample(mode.Pass(prepared.params_), bits, log).value);
  }

  GAMMAD_METHOD double Gamma(std::uint64_t index, double shape,
                             double scale = 1) const {
    return Sample(index, PreparedGamma(shape, scale));
  }
  GAMMAD_METHOD double Gamma(std::uint64_t index,
                             const PreparedGamma& gamma) const {
    return Sample(index, gamma);
  }

  // The logarithm stays finite where a tiny shape's sample is 0.
  GAMMAD_METHOD double LogGamma(std::uint64_t index, double shape,
                                double scale = 1) const {
    return Sample(index, PreparedGamma(shape, scale), true);
  }
  GAMMAD_METHOD double LogGamma(std::uint64_t index,
                                const PreparedGamma& gamma) const {
    return Sample(index, gamma, true);
  }

 private:
  internal::PhiloxKeys keys_;
};
