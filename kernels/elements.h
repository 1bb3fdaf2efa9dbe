// Operands that come as arrays, with one element for each sample.
#ifndef GAMMAD_KERNELS_ELEMENTS_H_
#define GAMMAD_KERNELS_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "kernels/work.h"

namespace gammad {

// Checks the elements of one of the work's arrays, as scalars are checked. The
// error names the first bad one and its index, where values[0] has the index
// `first`.
absl::Status ValidateElements(const Work& work, size_t operand,
                              std::span<const double> values, uint64_t first);

// Turns valid elements into what a kernel takes: rates become scales.
void ResolveElements(const Operand& operand, std::span<double> values);

// Copies f64s from memory that may be unaligned, or changing. Then it checks
// and resolves the copy.
absl::Status ImportElements(const Work& work, size_t operand,
                            const std::byte* from, std::span<double> to,
                            uint64_t first);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_ELEMENTS_H_
