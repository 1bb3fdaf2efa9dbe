// For the checks that only gamma has.
#ifndef GAMMAD_STATS_GAMMA_H_
#define GAMMAD_STATS_GAMMA_H_

#include <cmath>

#include "kernels/work/work.h"

namespace gammad::stats {

// Each is NaN for another distribution.
inline double ShapeOf(const Work& work) {
  return work.distribution == kGamma ? work.operands[0].scalar : NAN;
}
inline double ScaleOf(const Work& work) {
  return work.distribution == kGamma ? work.operands[1].scalar : NAN;
}

inline Work GammaWork(double shape, double scale, Dtype dtype = Dtype::kF64) {
  return {.operands = {{{shape}, {scale}}}, .dtype = dtype};
}

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_GAMMA_H_
