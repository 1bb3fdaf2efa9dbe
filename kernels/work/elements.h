// Operands that come as arrays, with one element for each sample.
#ifndef GAMMAD_KERNELS_WORK_ELEMENTS_H_
#define GAMMAD_KERNELS_WORK_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {

// These three take the elements of all the work's arrays for `count` samples,
// as the caller gave them. An operand that is no array has null.

// The first sample with a bad parameter, or `count`.
size_t FirstBadSample(const Work& work, const cpu::Arrays& arrays,
                      size_t count);
// All of those.
std::vector<size_t> BadSamples(const Work& work, cpu::Arrays arrays,
                               size_t count);
// An error that names the first, where the arrays start at sample `first`.
absl::Status ValidateElements(const Work& work, const cpu::Arrays& arrays,
                              size_t count, uint64_t first);

// Of a multinomial's row, whose values lie `step` apart.
absl::Status CheckChances(const double* row, size_t width, size_t step);

// Gives a distribution of rows the first operand that all its rows share, and
// checks them.
absl::Status ShareRow(std::vector<double> row, Work& work);

// Turns valid elements into what a kernel takes: rates become scales.
void ResolveElements(const Operand& operand, std::span<double> values);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_ELEMENTS_H_
