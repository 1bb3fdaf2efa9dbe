// Where a task gets the operands that have an element for each sample.
#ifndef GAMMAD_SERVER_POOL_ARRAY_SOURCE_H_
#define GAMMAD_SERVER_POOL_ARRAY_SOURCE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "kernels/work/kernel_job.h"

namespace gammad {

// A client's f64s: unchecked, at any alignment, and perhaps changing.
struct OperandArrays {
  // For each operand. Null for a scalar.
  std::array<const std::byte*, kMostOperands> data;
  uint64_t count;  // The samples that they are for.
  std::shared_ptr<const void> owner;
  size_t sample_bytes = sizeof(double);  // In each array.
};

// Thread-safe.
class ArraySource {
 public:
  virtual ~ArraySource() = default;

  // Those that lie side by side from this index on. None if they have not come.
  virtual OperandArrays At(uint64_t offset) const = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_ARRAY_SOURCE_H_
