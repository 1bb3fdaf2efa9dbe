// Arrays and requests, from Python's objects.

#include "absl/cleanup/cleanup.h"
#include "client/python/binding.h"
#include "client/resolve.h"
#include "kernels/work/work.h"

namespace gammad::python {
namespace {

// Unsigned 64-bit integers pass too, for a seed or an offset in device memory.
Dtype DtypeOf(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(type.code);
  if (type.bits == 64 && code < Code::Float) return Dtype::kI64;
  if (type.bits == 64 && code == Code::Float) return Dtype::kF64;
  if (type.bits == 32 && code == Code::Float) return Dtype::kF32;
  if (type.bits == 16 && code == Code::Float) return Dtype::kF16;
  if (type.bits == 16 && code == Code::Bfloat) return Dtype::kBf16;
  throw std::invalid_argument(
      "an array's dtype must be float64, float32, float16, bfloat16 or int64");
}

View FromCapsule(const nb::ndarray<nb::ro>& tensor) {
  Array array = {tensor.data(), DtypeOf(tensor.dtype())};
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    array.dimensions.push_back(static_cast<int64_t>(tensor.shape(axis)));
    // CuPy divides a negative stride as an unsigned number. This undoes that.
    const auto stride = static_cast<uint64_t>(tensor.stride(axis));
    array.strides.push_back(static_cast<int64_t>(stride * SizeOf(array.dtype)));
  }
  return {
      std::move(array), tensor.device_type(), tensor.device_id(), {}, tensor};
}

void InitRequest(CallRequest* self, std::string name,
                 const nb::dict& parameters, std::vector<int64_t> dimensions,
                 std::optional<uint64_t> seed, uint64_t stream, uint64_t offset,
                 uint32_t dtype, bool log, std::vector<std::string> devices) {
  CallRequest request = {{std::move(name)},
                         {Unwrap(CountOf(dimensions)), seed, stream, offset,
                          static_cast<Dtype>(dtype), log, kAlgorithmVersion,
                          std::move(devices), std::move(dimensions)},
                         {}};
  for (const auto& [key, value] : parameters) {
    auto& arguments = request.distribution.arguments;
    if (nb::isinstance<View>(value)) {
      request.views.push_back(nb::cast<View>(value));
      arguments.emplace_back(nb::cast<std::string>(key),
                             request.views.back().array);
    } else {
      arguments.emplace_back(nb::cast<std::string>(key),
                             nb::cast<double>(value));
    }
  }
  new (self) CallRequest(std::move(request));
}

// Its kind, and the names that its parameters may be given under.
auto Describe(const std::string& name) {
  constexpr std::array kKinds = {"real", "positive", "counts", "rows",
                                 "function"};
  const absl::StatusOr<DistributionNumber> function = FunctionNamed(name);
  const DistributionInfo& info =
      InfoOf(function.ok() ? *function : Unwrap(DistributionNamed(name)));
  std::vector<std::string> names;
  for (const Parameter& parameter : info.parameters()) {
    names.emplace_back(parameter.name);
    if (parameter.reciprocal.name != nullptr)
      names.emplace_back(parameter.reciprocal.name);
  }
  return std::tuple(kKinds.at(static_cast<size_t>(info.kind)), names);
}

}  // namespace

View View::OnHost(nb::handle object, Dtype dtype) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_STRIDES) != 0)
    throw nb::python_error();
  const absl::Cleanup release = [&buffer] { PyBuffer_Release(&buffer); };
  if (buffer.itemsize != SizeOf(dtype))
    throw std::invalid_argument("an array's elements have the wrong size");
  return {{buffer.buf,
           dtype,
           {buffer.shape, buffer.shape + buffer.ndim},
           {buffer.strides, buffer.strides + buffer.ndim}},
          nb::device::cpu::value,
          0,
          nb::borrow(object)};
}

Output View::AsOutput() const {
  int64_t dense = SizeOf(array.dtype);
  bool gaps = false;
  for (size_t axis = array.dimensions.size(); axis-- != 0;
       dense *= array.dimensions[axis])
    gaps =
        gaps || (array.dimensions[axis] != 1 && array.strides[axis] != dense);
  if (gaps && dense != 0)
    throw std::invalid_argument("out must be contiguous, in C's order");
  return {const_cast<void*>(array.data), array.dtype, array.dimensions};
}

void DefineArguments(nb::module_& module) {
  nb::class_<View>(module, "View")
      .def_rw("trusted", &View::trusted)
      .def_prop_ro("dimensions",
                   [](const View& view) {
                     return nb::tuple(nb::cast(view.array.dimensions));
                   })
      .def_prop_ro(
          "dtype",
          [](const View& view) { return static_cast<int>(view.array.dtype); })
      .def_prop_ro("device", [](const View& view) {
        return std::tuple(view.device_type, view.device_id);
      });
  module.def("host_view", [](nb::handle array, uint32_t dtype) {
    return View::OnHost(array, static_cast<Dtype>(dtype));
  });
  module.def("dlpack_view", FromCapsule, nb::arg().noconvert());

  const auto any = nb::arg();
  nb::class_<CallRequest>(module, "Request")
      .def("__init__", InitRequest, any, any, any, nb::arg().none(), any, any,
           any, any, any)
      .def("place",
           [](CallRequest& request, uint64_t seed, uint64_t stream,
              uint64_t offset) {
             request.samples.seed = seed;
             request.samples.stream = stream;
             request.samples.offset = offset;
           })
      .def_prop_ro(
          "count",
          [](const CallRequest& request) { return request.samples.count; })
      .def_rw("floor", &CallRequest::floor)
      .def("choose", [](CallRequest& request, uint32_t component) {
        request.distribution.component = component;
      });
  module.def("describe", Describe);
}

}  // namespace gammad::python
