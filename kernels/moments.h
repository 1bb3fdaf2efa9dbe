#ifndef GAMMAD_KERNELS_MOMENTS_H_
#define GAMMAD_KERNELS_MOMENTS_H_

#include <cstdint>
#include <optional>

#include "kernels/job.h"

namespace gammad {

// The moments of the delivered values. An undefined one is empty.
struct Moments {
  uint64_t count = 0;
  uint64_t zeros = 0;
  uint64_t infinities = 0;
  std::optional<double> mean;
  std::optional<double> variance;  // With the divisor count - 1.
  std::optional<double> skewness;
  std::optional<double> excess_kurtosis;
  std::optional<double> min;
  std::optional<double> max;
};

Moments MomentsOf(const Summary& summary);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_MOMENTS_H_
