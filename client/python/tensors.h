#ifndef GAMMAD_CLIENT_PYTHON_TENSORS_H_
#define GAMMAD_CLIENT_PYTHON_TENSORS_H_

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

// PyTorch's number of threads, or 1 for so few elements that it cannot matter.
int TorchThreadsFor(uint64_t elements);

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_TENSORS_H_
