#ifndef GAMMAD_CLIENT_PYTHON_TENSORS_H_
#define GAMMAD_CLIENT_PYTHON_TENSORS_H_

#include <cfloat>

#include "client/python/arguments.h"

namespace gammad::python {

// A PyTorch tensor on the CPU, for the length of a call. It is read through
// DLPack's exchange API, which makes no object.
struct Tensor {
  // It throws std::invalid_argument unless the tensor holds its values there.
  explicit Tensor(nb::handle tensor);

  ArrayRef array() const { return {data, dtype, dimensions, strides}; }

  // A dense tensor of this one's dtype.
  nb::object NewEmpty(std::span<const int64_t> extents) const;

  nb::handle object;
  void* data;
  Dtype dtype;
  PerAxis dimensions;
  PerAxis strides;
};

// The function, but with None for its std::invalid_argument. So tensors that
// are odd, such as a batch or a lazy 0, are left to Python.
template <typename... Given>
auto OrNone(nb::object (*function)(Given...)) {
  return [function](Given... given) -> nb::object {
    try {
      return function(given...);
    } catch (const std::invalid_argument&) {
      return nb::none();
    }
  };
}

// The least that a clamped gamma sample may be. An f16's depends on its law.
inline std::optional<double> ClampedFloor(Dtype dtype) {
  if (dtype == Dtype::kF16) return std::nullopt;
  return dtype == Dtype::kF64 ? DBL_MIN : FLT_MIN;
}

// PyTorch's number of threads, or 1 for so few elements that it cannot matter.
int TorchThreadsFor(uint64_t elements);

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_TENSORS_H_
