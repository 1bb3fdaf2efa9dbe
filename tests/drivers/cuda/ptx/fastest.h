// Compiles a handler a second time for AVX2, and picks what this CPU can run.
// With -march=native instead, a build could not move to another machine.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_FASTEST_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_FASTEST_H_

#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

#if defined(__x86_64__)
template <Handler kHandler>
[[gnu::flatten, gnu::target("avx2,fma,bmi2")]] void WithAvx2(
    const Instruction& instruction, Warp& warp) {
  kHandler(instruction, warp);
}
#endif

template <Handler kHandler>
Handler Fastest() {
#if defined(__x86_64__)
  // Every CPU with AVX2 has the others too. AVX-512 was no faster.
  if (__builtin_cpu_supports("avx2")) return WithAvx2<kHandler>;
#endif
  return kHandler;
}

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_FASTEST_H_
