#ifndef GAMMAD_KERNELS_CPU_FLOAT_MODE_H_
#define GAMMAD_KERNELS_CPU_FLOAT_MODE_H_

#include <cfenv>

namespace gammad::cpu {

// Rounds to nearest, keeps subnormals and masks traps while it lives. Programs
// built with fast-math, and libraries that they load, leave other modes behind.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }

  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_FLOAT_MODE_H_
