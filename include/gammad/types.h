// Plain data that callers and kernels share.
#ifndef GAMMAD_INCLUDE_GAMMAD_TYPES_H_
#define GAMMAD_INCLUDE_GAMMAD_TYPES_H_

#ifndef __OPENCL_CPP_VERSION__
// The kernels for AMD's GPUs have no C++ library.
#include <stdint.h>  // NOLINT(modernize-deprecated-headers)
#endif

namespace gammad {

constexpr uint32_t kAlgorithmVersion = 1;

// Only counts can be kI64.
enum class Dtype : uint32_t { kF64, kF32, kF16, kBf16, kI64 };

enum class Tail { kLower, kUpper };

// The moments of some samples. The mean and the central sums are in units
// of a power of two that follows from min and max, and are 0 once a value is
// infinite.
struct MomentSums {
  uint64_t count;
  uint64_t zeros;
  uint64_t infinities;
  double min;
  double max;
  double mean_high;
  double mean_low;
  double m2;
  double m3;
  double m4;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_TYPES_H_
