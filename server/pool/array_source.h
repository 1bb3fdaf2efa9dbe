// Where a task gets parameters for each of its samples.
#ifndef GAMMAD_SERVER_POOL_ARRAY_SOURCE_H_
#define GAMMAD_SERVER_POOL_ARRAY_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>

namespace gammad {

// Which parameters come as arrays. At most one of scales and rates does.
struct Columns {
  size_t count() const { return (shapes ? 1 : 0) + (scales || rates ? 1 : 0); }

  bool operator==(const Columns&) const = default;

  bool shapes = false;
  bool scales = false;
  bool rates = false;
};

// A client's f64s: unchecked, at any alignment, and perhaps changing.
struct OperandArrays {
  Columns columns;
  const std::byte* shapes;
  const std::byte* scales;  // Or rates.
  uint64_t count;
  std::shared_ptr<const void> owner;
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
