// Compiles a handler a second time for AVX2, and picks what this CPU can run.
// With -march=native instead, a build could not move to another machine.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_FASTEST_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_FASTEST_H_

namespace gammad::drivers {

#if defined(__x86_64__)
template <auto kHandler, typename Instruction, typename Warp>
[[gnu::flatten, gnu::target("avx2,fma,bmi2")]] void WithAvx2(
    const Instruction& instruction, Warp& warp) {
  kHandler(instruction, warp);
}
#endif

template <auto kHandler>
decltype(kHandler) Fastest() {
#if defined(__x86_64__)
  // Every CPU with AVX2 has the others too. AVX-512 was no faster.
  if (__builtin_cpu_supports("avx2")) return WithAvx2<kHandler>;
#endif
  return kHandler;
}

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_FASTEST_H_
