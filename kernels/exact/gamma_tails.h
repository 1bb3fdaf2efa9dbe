// The tails of gamma at scale 1, which most exact tails rest on.
#ifndef GAMMAD_KERNELS_EXACT_GAMMA_TAILS_H_
#define GAMMAD_KERNELS_EXACT_GAMMA_TAILS_H_

#include "kernels/exact/number_format.h"

namespace gammad {

// Each keeps its relative accuracy, however small it is.
struct Tails {
  static Tails Certain(bool below) {
    return {below ? 1.0L : 0, below ? 0 : 1.0L};
  }

  Tails Swapped() const { return {above, below}; }

  Real below;
  Real above;  // At the point, or above it.
};

// The share from one point up to another, by the tails that cancel least.
inline Real ShareBetween(Tails from, Tails to) {
  return from.below < 0.5L ? to.below - from.below : from.above - to.above;
}

// x may have underflowed, where its logarithm has not.
Tails GammaTails(Real shape, Real x, Real log_x);

// The same in a tenth of the time, with the digits and the range of an f64.
Tails QuickGammaTails(Real shape, Real x, Real log_x);

// log(1 + x) - x.
Real Log1pMinus(Real x);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_EXACT_GAMMA_TAILS_H_
