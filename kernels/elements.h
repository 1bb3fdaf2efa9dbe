// Operands that come as arrays, with one element for each sample.
#ifndef GAMMAD_KERNELS_ELEMENTS_H_
#define GAMMAD_KERNELS_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work.h"

namespace gammad {

// Checks the elements of one of the work's arrays, as scalars are checked. The
// error names the first bad one and its index, where values[0] has the index
// `first`.
absl::Status ValidateElements(const Work& work, size_t operand,
                              std::span<const double> values, uint64_t first);

// These three take the first `count` elements of all the work's arrays, as the
// caller gave them.

// The first at which a parameter is bad, or `count`.
size_t FirstBadElement(const Work& work, const cpu::Arrays& arrays,
                       size_t count);
// All of those.
std::vector<size_t> BadElements(const Work& work, cpu::Arrays arrays,
                                size_t count);
// What is wrong with the first element, if anything, under the name `index`.
absl::Status DescribeBadElement(const Work& work, const cpu::Arrays& arrays,
                                uint64_t index);

// Turns valid elements into what a kernel takes: rates become scales.
void ResolveElements(const Operand& operand, std::span<double> values);

// Copies f64s from memory that may be unaligned, or changing. Then it checks
// and resolves the copy.
absl::Status ImportElements(const Work& work, size_t operand,
                            const std::byte* from, std::span<double> to,
                            uint64_t first);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_ELEMENTS_H_
