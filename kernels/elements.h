// Parameters that come as arrays, with one value for each sample.
#ifndef GAMMAD_KERNELS_ELEMENTS_H_
#define GAMMAD_KERNELS_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"

namespace gammad {

enum class Parameter { kShape, kScale, kRate };

// Checks values as scalars are checked. The error names the first bad one and
// its index, where values[0] has the index `first`.
absl::Status ValidateElements(Parameter parameter,
                              std::span<const double> values, uint64_t first);

// For valid rates.
void RatesToScales(std::span<double> values);

// Copies f64s from memory that may be unaligned, or changing, and checks the
// copy. Rates become scales.
absl::Status ImportElements(Parameter parameter, const std::byte* from,
                            std::span<double> to, uint64_t first);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_ELEMENTS_H_
