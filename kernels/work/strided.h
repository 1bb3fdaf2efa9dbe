// Work whose operands are a caller's own arrays: strided, broadcast, and of any
// dtype. Nothing here expands an array in memory.
#ifndef GAMMAD_KERNELS_WORK_STRIDED_H_
#define GAMMAD_KERNELS_WORK_STRIDED_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gammad/array.h"
#include "kernels/work/array_layout.h"
#include "kernels/work/runs.h"
#include "kernels/work/work.h"

namespace gammad {

// A number for each axis. The first axis varies fastest.
using PerAxis = absl::InlinedVector<int64_t, kMostAxes>;

struct StridedArray {
  bool has_one_element() const;

  const std::byte* data = nullptr;  // Null for a scalar operand.
  Dtype dtype = Dtype::kF64;
  PerAxis strides = {};          // In bytes.
  int64_t component_stride = 0;  // Within a sample that is a row.
};

struct StridedWork {
  Work work;
  PerAxis extents;  // At least one. Their product is work.count.
  std::array<StridedArray, kMostOperands> arrays;
  // Both are null if the samples are one range. Only FillOnQueue takes any
  // other.
  const Runs* runs = nullptr;
  // Sample i has the index indices[work.offset + i].
  const uint64_t* indices = nullptr;
  // The caller has chosen the indices, so a graph's replays keep to them.
  bool is_addressed = false;
};

// How many elements a result of these dimensions has.
absl::StatusOr<uint64_t> CountOf(std::span<const int64_t> dimensions);

// For each operand, the array that the caller gave, or null.
using GivenArrays = std::array<const Array*, kMostOperands>;

// An Array whose dimensions and strides are kept elsewhere.
struct ArrayRef {
  static ArrayRef To(const Array& array) {
    return {array.data, array.dtype, array.dimensions, array.strides};
  }

  const void* data;
  Dtype dtype;
  std::span<const int64_t> dimensions;
  std::span<const int64_t> strides;
};
using ArrayRefs = std::array<std::optional<ArrayRef>, kMostOperands>;

// Broadcasts the arrays to samples of these dimensions, as NumPy does, and sets
// the count. A row is one more dimension of the first array, but is not among
// those, and any other array is repeated along it. It merges the axes that
// every array steps through evenly.
absl::StatusOr<StridedWork> Broadcast(const Work& work,
                                      std::span<const int64_t> dimensions,
                                      const GivenArrays& arrays);
// The same in place, for one that has only its work so far.
absl::Status Broadcast(std::span<const int64_t> dimensions,
                       const ArrayRefs& arrays, StridedWork& strided);

// The distance of element i from the array's `data`, in bytes.
int64_t PlaceOf(const StridedWork& strided, size_t operand, uint64_t i);

// One of its runs, as a range.
StridedWork RunOf(const StridedWork& strided, uint64_t run);

// Reads an array in host memory, from sample `first` on.
void Gather(const StridedWork& strided, size_t operand, uint64_t first,
            std::span<double> to);

// Null unless an array's elements are aligned f64s, side by side in the order
// of the samples.
const double* DenseElements(const StridedWork& strided, size_t operand);

// If the array of a distribution of rows is the same for every row, makes it
// the work's shared row. The array is in host memory.
absl::Status ShareEqualRows(StridedWork& strided);

// Whether an array may share memory with the result.
bool Overlaps(const StridedWork& strided, size_t operand, const void* out);

// The same for its list of indices.
bool IndicesOverlap(const StridedWork& strided, const void* out);

// Whether one launch can make all its runs, and they are too short for a launch
// each.
bool RunsFitALaunch(const StridedWork& strided);

// Cuts the work into launches of at most `most` elements that an ArrayLayout
// can describe, and calls use(each) in order.
absl::Status ForEachLaunch(
    const StridedWork& strided,
    absl::FunctionRef<absl::Status(const StridedWork&)> use,
    uint64_t most = kMostLaunchElements);

// For one of those.
ArrayLayout LayoutOf(const StridedWork& launch);

// For a job whose arrays are valid f64s, side by side.
ArrayLayout DenseLayout(const KernelJob& job);

// Writes the mark of a bad parameter to element i.
void MarkElement(void* out, uint64_t i, Dtype dtype);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_STRIDED_H_
