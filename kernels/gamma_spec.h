// Between Work and the released Spec, which can describe gamma alone.
#ifndef GAMMAD_KERNELS_GAMMA_SPEC_H_
#define GAMMAD_KERNELS_GAMMA_SPEC_H_

#include <cmath>

#include "kernels/spec.h"
#include "kernels/work.h"

namespace gammad {

inline Work ToWork(const Spec& spec) {
  return {kGamma,      {{{spec.shape}, {spec.scale}}},
          spec.seed,   spec.stream,
          spec.offset, spec.count,
          spec.dtype,  spec.log};
}

// For another distribution, the shape and the scale are NaN.
inline Spec ToSpec(const Work& work) {
  const bool gamma = work.distribution == kGamma;
  return {gamma ? work.operands[0].scalar : NAN,
          gamma ? work.operands[1].scalar : NAN,
          work.seed,
          work.stream,
          work.offset,
          work.count,
          work.dtype,
          work.log};
}

// For a valid spec.
inline KernelJob GammaJob(const Spec& spec) { return JobFor(ToWork(spec)); }

}  // namespace gammad

#endif  // GAMMAD_KERNELS_GAMMA_SPEC_H_
