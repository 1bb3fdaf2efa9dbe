// Kernels for count.sh. They are compiled and never run.
#include "kernels/arithmetic/constants.h"
#include "kernels/kernel_job.h"

namespace gammad {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/distributions/gamma-inl.h"
#include "tests/bench/normal_source/first_attempt-inl.h"
// clang-format on

extern "C" __global__ void first_attempts(const KernelJob job, uint32_t* done) {
  extern __shared__ uint64_t layers[];
  double* const out =
      reinterpret_cast<double*>(layers + kLayerCount) + threadIdx.x;
  uint32_t bits = 0;
  GAMMAD_UNROLL
  for (uint32_t i = 0; i < PAIRS; ++i) {
    const Words words =
        Draw(job.generator, threadIdx.x + i * kRowSize, blockIdx.x, 0);
    const Pair pair = ZIGGURAT
                          ? ZigguratPair(PreparedOf<Params>(job), layers, words)
                          : BoxMullerPair(PreparedOf<Params>(job), words);
    out[2 * i * kRowSize] = pair.first.value_or_word;
    out[(2 * i + 1) * kRowSize] = pair.second.value_or_word;
    if (pair.first.done) bits |= 1U << (2 * i);
    if (pair.second.done) bits |= 2U << (2 * i);
  }
  done[threadIdx.x] = bits;
}

}  // namespace gammad
