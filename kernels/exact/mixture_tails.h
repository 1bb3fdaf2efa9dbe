// The tails of a gamma variate whose shape is random, as in the noncentral
// chi-squared and the compound distribution.
#ifndef GAMMAD_KERNELS_EXACT_MIXTURE_TAILS_H_
#define GAMMAD_KERNELS_EXACT_MIXTURE_TAILS_H_

#include "kernels/exact/gamma_tails.h"

namespace gammad {

// The shape is base + step times a Poisson count of this mean.
struct GammaMixture {
  Real mean;
  Real base;
  Real step;
};

// At scale 1, and a point above 0, which may have underflowed where its
// logarithm has not. It takes some dozens of terms, whatever the parameters.
Tails MixtureTails(const GammaMixture& mixture, Real x, Real log_x);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_EXACT_MIXTURE_TAILS_H_
