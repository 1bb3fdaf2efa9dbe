#ifndef GAMMAD_CLIENT_PYTHON_TENSORS_H_
#define GAMMAD_CLIENT_PYTHON_TENSORS_H_

#include "client/python/arguments.h"

namespace gammad::python {

// A PyTorch tensor on the CPU, for the length of a call. It is read through
// DLPack's exchange API, which makes no object.
class Tensor {
 public:
  // It throws std::invalid_argument unless the tensor holds its values there.
  explicit Tensor(nb::handle tensor) {
    static const Exchange* exchange;
    if (exchange == nullptr)
      exchange = static_cast<const Exchange*>(
          nb::capsule(tensor.attr("__dlpack_c_exchange_api__")).data());
    nb::dlpack::dltensor found;
    if (exchange->major != 1 || exchange->describe(tensor.ptr(), &found) != 0 ||
        found.device.device_type != nb::device::cpu::value) {
      PyErr_Clear();
      throw std::invalid_argument("a tensor has no values on the CPU");
    }
    data = static_cast<std::byte*>(found.data) + found.byte_offset;
    dtype = DtypeOf(found.dtype);
    for (int axis = 0; axis < found.ndim; ++axis) {
      dimensions.push_back(found.shape[axis]);
      strides.push_back(found.strides[axis] * SizeOf(dtype));
    }
  }

  ArrayRef array() const { return {data, dtype, dimensions, strides}; }

  void* data;
  Dtype dtype;
  PerAxis dimensions;
  PerAxis strides;

 private:
  // The start of DLPack 1.3's DLPackExchangeAPI.
  struct Exchange {
    uint32_t major, minor;
    const void* unused[4];
    int (*describe)(void* object, nb::dlpack::dltensor* tensor);
  };
};

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_TENSORS_H_
