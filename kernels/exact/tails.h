// The exact tails that a distribution's file builds its own from. They come
// from Boost.Math and from expansions in long double, and so share nothing with
// the samplers that they judge.
#ifndef GAMMAD_KERNELS_EXACT_TAILS_H_
#define GAMMAD_KERNELS_EXACT_TAILS_H_

#include "kernels/exact/gamma_tails.h"
#include "kernels/exact/number_format.h"
#include "kernels/work/work.h"

namespace gammad {

// A point, and the parameters of the work that it is a point of.
class Exact {
 public:
  // With log output, `threshold` is the point's logarithm.
  Exact(const Work& work, Real threshold);

  // A parameter. Of a row, the first is that of the work's component.
  Real operator[](size_t operand) const;
  Real RestOfRow() const;

  // The same parameters at another point.
  Exact Reciprocal() const;
  Exact Squared() const;
  Exact Odds() const;

  // From the tails of the square of a variate that is symmetric about 0.
  Tails Symmetric(Tails of_square) const;

  Tails Gamma(Real shape, Real scale) const;
  // Of `scale` times the ratio of two gamma variates.
  Tails BetaPrime(Real a, Real b, Real scale) const;
  Tails Normal(Real mean, Real deviation) const;
  Tails Uniform(Real low, Real high) const;
  Tails Poisson(Real mean) const;
  // The chance of a success is to that of a failure as `own` is to `other`.
  Tails Binomial(Real n, Real own, Real other) const;
  Tails NegativeBinomial(Real n, Real p) const;
  // Of a gamma variate whose shape is base + step times a Poisson count.
  Tails PoissonMixture(Real mean, Real base, Real step, Real scale) const;
  Tails TruncatedGamma(Real shape, Real low, Real high, Real scale) const;

 private:
  Exact At(Real x, Real log_x) const;
  Exact Over(Real scale) const;

  const Work* work_;
  Real x_;  // It may have underflowed or overflowed, where the logarithm has
            // not.
  Real log_x_;
};

// The work's distribution at a threshold. The work has no arrays, and no whole
// rows.
Tails TailsAt(const Work& work, Real threshold);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_EXACT_TAILS_H_
