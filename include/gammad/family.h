// A typed form of each distribution, for an Rng or a Sampler:
//
//   rng.Fill(gammad::Beta(0.5, gammad::ArrayOf(b)), std::span(out));
//   rng.Fill(gammad::Exponential(gammad::Rate(3)), std::span(out));
//
// docs/distributions.md describes them.
#ifndef GAMMAD_INCLUDE_GAMMAD_FAMILY_H_
#define GAMMAD_INCLUDE_GAMMAD_FAMILY_H_

#include <concepts>
#include <limits>
#include <optional>
#include <utility>

#include "gammad/request.h"

namespace gammad {

// A number, or an array of them.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): either stands for a parameter.
  Value(double number) : argument_("", number) {}
  Value(Array array) : argument_("", std::move(array)) {}
  // NOLINTEND(google-explicit-constructor)

  Argument As(const char* name) const {
    Argument named = argument_;
    named.name = name;
    return named;
  }

 private:
  Argument argument_;
};

// The same for a count of trials. An integer that no f64 holds becomes NaN, and
// so is refused.
class Trials : public Value {
 public:
  using Value::Value;

  template <std::integral Whole>
  Trials(Whole n)  // NOLINT(google-explicit-constructor)
      : Value(static_cast<double>(n) <= 0x1p62 &&
                      static_cast<Whole>(static_cast<double>(n)) == n
                  ? static_cast<double>(n)
                  : std::numeric_limits<double>::quiet_NaN()) {}
};

// A scale or a rate always says which it is.
inline Argument Scale(const Value& scale) { return scale.As("scale"); }
inline Argument Rate(const Value& rate) { return rate.As("rate"); }

inline Distribution Exponential(const Argument& scale = Scale(1)) {
  return {"exponential", {scale}};
}
inline Distribution Chisquare(const Value& df) {
  return {"chisquare", {df.As("df")}};
}
inline Distribution InverseGamma(const Value& shape,
                                 const Argument& scale = Scale(1)) {
  return {"inverse_gamma", {shape.As("shape"), scale}};
}
inline Distribution Beta(const Value& a, const Value& b) {
  return {"beta", {a.As("a"), b.As("b")}};
}
inline Distribution StandardT(const Value& df) {
  return {"standard_t", {df.As("df")}};
}
inline Distribution F(const Value& dfnum, const Value& dfden) {
  return {"f", {dfnum.As("dfnum"), dfden.As("dfden")}};
}
inline Distribution Normal(const Value& loc, const Argument& scale = Scale(1)) {
  return {"normal", {loc.As("loc"), scale}};
}
inline Distribution Uniform(const Value& low, const Value& high) {
  return {"uniform", {low.As("low"), high.As("high")}};
}
inline Distribution Poisson(const Value& lam) {
  return {"poisson", {lam.As("lam")}};
}
inline Distribution NegativeBinomial(const Value& n, const Value& p) {
  return {"negative_binomial", {n.As("n"), p.As("p")}};
}
inline Distribution Binomial(const Trials& n, const Value& p) {
  return {"binomial", {n.As("n"), p.As("p")}};
}
inline Distribution NoncentralChisquare(const Value& df, const Value& nonc) {
  return {"noncentral_chisquare", {df.As("df"), nonc.As("nonc")}};
}
inline Distribution CompoundPoissonGamma(const Value& lam, const Value& shape,
                                         const Argument& scale = Scale(1)) {
  return {"compound_poisson_gamma", {lam.As("lam"), shape.As("shape"), scale}};
}
inline Distribution TruncatedGamma(const Value& shape, const Value& low,
                                   const Value& high,
                                   const Argument& scale = Scale(1)) {
  return {"truncated_gamma",
          {shape.As("shape"), low.As("low"), high.As("high"), scale}};
}

// The last dimension of `alpha` is a row's. With `component`, only that one is
// delivered.
inline Distribution Dirichlet(
    const Array& alpha, std::optional<uint32_t> component = std::nullopt) {
  return {"dirichlet", {{"alpha", alpha}}, 0, component};
}

// Likewise for `pvals`, which add up to 1. An array of n has no such dimension.
inline Distribution Multinomial(
    const Trials& n, const Array& pvals,
    std::optional<uint32_t> component = std::nullopt) {
  return {"multinomial", {n.As("n"), {"pvals", pvals}}, 0, component};
}

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_FAMILY_H_
