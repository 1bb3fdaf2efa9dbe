#include "client/python/tensors.h"

#include <algorithm>

namespace gammad::python {
namespace {

// The start of DLPack 1.3's DLPackExchangeAPI.
struct Exchange {
  uint32_t major, minor;
  const void* unused[4];
  int (*describe)(void* object, nb::dlpack::dltensor* tensor);
};

// `kept` is never freed. A static's own guard could wait under Python's lock.
nb::handle OfTorch(const char* name, nb::handle& kept) {
  if (!kept)
    kept = nb::object(nb::module_::import_("torch").attr(name)).release();
  return kept;
}

bool IsDense(const Tensor& tensor) {
  int64_t step = SizeOf(tensor.dtype);
  for (size_t axis = tensor.dimensions.size(); axis-- != 0;) {
    if (tensor.strides[axis] != step) return false;
    step *= tensor.dimensions[axis];
  }
  return true;
}

}  // namespace

Tensor::Tensor(nb::handle tensor) : object(tensor) {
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
  if (found.data == nullptr && std::ranges::count(dimensions, 0) == 0)
    throw std::invalid_argument("a tensor is a lazy 0");
}

nb::object Tensor::NewEmpty(std::span<const int64_t> extents) const {
  // This takes half as long.
  static nb::handle empty_like;
  if (std::ranges::equal(extents, dimensions) && IsDense(*this))
    return OfTorch("empty_like", empty_like)(object);
  static const nb::handle new_empty = PyUnicode_InternFromString("new_empty");
  // A size in one argument takes half as long again, unless it has no extent.
  const nb::tuple size = TupleOf(extents);
  const nb::object method = object.attr(new_empty);
  return extents.empty() ? method(size)
                         : Owned(PyObject_CallObject(method.ptr(), size.ptr()));
}

int TorchThreadsFor(uint64_t elements) {
  static nb::handle get;
  return elements <= kBlockSize
             ? 1
             : nb::cast<int>(OfTorch("get_num_threads", get)());
}

}  // namespace gammad::python
