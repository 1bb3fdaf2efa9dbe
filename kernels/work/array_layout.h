// Where a kernel finds the elements of a caller's own arrays. Every target lays
// it out alike.
#ifndef GAMMAD_KERNELS_WORK_ARRAY_LAYOUT_H_
#define GAMMAD_KERNELS_WORK_ARRAY_LAYOUT_H_

#include "kernels/work/kernel_job.h"

namespace gammad {

// The host cuts work that has more into several launches.
constexpr uint32_t kMostAxes = 5;
constexpr uint64_t kMostLaunchElements = uint64_t{1} << 31;

// For n below 2^31, n / extent is (n + the upper half of n * multiplier) >>
// shift. A GPU has no instruction that divides.
struct Axis {
  uint32_t extent;
  uint32_t multiplier;
  uint32_t shift;
};

struct OperandLayout {
  int64_t strides[kMostAxes];  // In bytes.
  // The elements that are valid, both ends included.
  double lowest;
  double highest;
  Dtype dtype;
  uint32_t reciprocal;  // Non-zero if the operand is 1 / element.
};

// An axis, and what a step along it adds to the place of the seed and to the
// index.
struct PlaceAxis {
  Axis axis;
  uint32_t seed_step;
  uint64_t index_step;
};

// For the kernels whose samples need not be one range of one sequence.
struct Places {
  PlaceAxis axes[kMostAxes];  // With none, element i adds i to the index.
  uint32_t rank;
  // Non-zero if the offset in device memory is a list, with an index for each
  // element.
  uint32_t listed;
};

// Element i of a launch has its coordinates on these axes, of which the first
// varies fastest. For an operand that is an array, job.scalars has a valid
// value to compute with in the place of a bad element.
struct ArrayLayout {
  OperandLayout operands[kMostOperands];
  Axis axes[kMostAxes];
  uint32_t rank;             // With 0, every sample is bad.
  int64_t component_stride;  // Within a row of the first operand.
  uint64_t stream;           // For a seed that comes from device memory.
  Places places;
};

static_assert(sizeof(ArrayLayout) == 464);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_ARRAY_LAYOUT_H_
