#ifndef GAMMAD_KERNELS_CPU_FLOAT_MODE_H_
#define GAMMAD_KERNELS_CPU_FLOAT_MODE_H_

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace gammad::cpu {

// Rounds to nearest, keeps subnormals and masks traps while it lives. Programs
// built with fast-math, and libraries that they load, leave other modes behind.
class DefaultFloatMode {
 public:
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

#if defined(__x86_64__)
  // fesetenv also sets the x87 unit, and takes longer than several samples.
  DefaultFloatMode() {
    if ((saved_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
  }
  ~DefaultFloatMode() { _mm_setcsr(saved_); }

 private:
  const unsigned saved_ = _mm_getcsr();
#else
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_FLOAT_MODE_H_
