#ifndef GAMMAD_TESTS_SUPPORT_GAMMA_SPEC_H_
#define GAMMAD_TESTS_SUPPORT_GAMMA_SPEC_H_

#include "kernels/work/work.h"

namespace gammad {

// A short way to write gamma's work.
struct GammaSpec {
  double shape = 1;
  double scale = 1;
  uint64_t seed = 0;
  uint64_t stream = 0;
  uint64_t offset = 0;
  uint64_t count = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
};

inline Work ToWork(const GammaSpec& spec) {
  return {kGamma,      {{{spec.shape}, {spec.scale}}},
          spec.seed,   spec.stream,
          spec.offset, spec.count,
          spec.dtype,  spec.log};
}

inline KernelJob GammaJob(const GammaSpec& spec) {
  return JobFor(ToWork(spec));
}

}  // namespace gammad

#endif  // GAMMAD_TESTS_SUPPORT_GAMMA_SPEC_H_
