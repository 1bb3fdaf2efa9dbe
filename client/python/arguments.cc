#include "client/python/arguments.h"

#include <cmath>

#include "client/python/numpy_abi.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad::python {
namespace {

using numpy::Api;
using numpy::NdArray;

constexpr std::array<const char*, kFirstParameter> kOptionNames = {
    "size",        "dtype",         "out",     "log",    "component", "seed",
    "stream",      "offset",        "devices", "device", "queue",     "checked",
    "device_seed", "device_offset", "floor",   "at"};

// These are never freed, since a generator may outlive NumPy's module.
nb::handle float64_dtype;
nb::handle int64_dtype;
nb::handle known_dtypes;  // What result_type has said of each spelling.

// _arguments.py knows the rarer kinds of arrays and of dtypes.
nb::object FromPython(const char* function) {
  return nb::module_::import_("gammad._arguments").attr(function);
}

const DistributionInfo& RowOf(absl::string_view name) {
  return InfoOf(Unwrap(RowNamed(name)));
}

std::optional<uint32_t> SlotNamed(const DistributionInfo& info, nb::handle name,
                                  uint32_t begin, uint32_t end) {
  const absl::string_view text = nb::cast<const char*>(name);
  for (uint32_t slot = begin; slot < end; ++slot) {
    const char* const own = SlotName(info, slot);
    if (own != nullptr && text == own) return slot;
  }
  return std::nullopt;
}

bool IsPythonsNumber(PyObject* value) {
  return PyFloat_CheckExact(value) || PyLong_Check(value);
}

bool IsList(PyObject* value) {
  return PyList_CheckExact(value) || PyTuple_CheckExact(value);
}

bool IsNumpysScalar(PyObject* value) {
  return PyObject_TypeCheck(value, Api::scalar_type()) != 0;
}

// A uint16 may be the bits of a bfloat16.
bool HoldsIntegers(const numpy::Descriptor& dtype) {
  return dtype.number <= numpy::kLastInteger && dtype.number != numpy::kUint16;
}

std::optional<Dtype> FloatsOf(const numpy::Descriptor& dtype) {
  if (dtype.number == numpy::kFloat64) return Dtype::kF64;
  if (dtype.number == numpy::kFloat32) return Dtype::kF32;
  if (dtype.number == numpy::kHalf) return Dtype::kF16;
  return std::nullopt;
}

bool IsNumber(PyObject* value) {
  if (IsPythonsNumber(value)) return true;
  if (Py_TYPE(value) == Api::array_type() || !IsNumpysScalar(value))
    return false;
  const nb::object found = Api::DtypeOfScalar(value);
  const auto& dtype = *reinterpret_cast<const numpy::Descriptor*>(found.ptr());
  return HoldsIntegers(dtype) || FloatsOf(dtype);
}

double NumberOf(PyObject* value) {
  const double number = PyLong_CheckExact(value) ? PyLong_AsDouble(value)
                                                 : PyFloat_AsDouble(value);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

// NumPy takes ten times as long for Python's own numbers, to find their type.
nb::object ArrayOfList(nb::handle list) {
  const bool is_tuple = PyTuple_CheckExact(list.ptr());
  const int64_t size = PySequence_Size(list.ptr());
  nb::object array = Api::Empty({&size, 1}, float64_dtype);
  auto* const values = static_cast<double*>(NdArray::Of(array).data);
  for (int64_t i = 0; i < size; ++i) {
    PyObject* const item =
        (is_tuple ? PyTuple_GetItem : PyList_GetItem)(list.ptr(), i);
    if (item == nullptr) throw nb::python_error();
    if (!PyFloat_CheckExact(item) && !PyLong_CheckExact(item))
      return Api::AsArray(list);
    values[i] = NumberOf(item);
  }
  return array;
}

nb::object AsArrayOfFloats(const char* name, nb::handle value) {
  nb::object array =
      IsList(value.ptr()) ? ArrayOfList(value) : nb::borrow<nb::object>(value);
  if (Py_TYPE(array.ptr()) == Api::array_type()) {
    const NdArray& own = NdArray::Of(array);
    if (FloatsOf(*own.dtype) && own.dtype->is_native()) return array;
    // Nothing that is broadcast may be expanded.
    if (HoldsIntegers(*own.dtype) && std::ranges::count(own.strides(), 0) == 0)
      return Api::AsArray(array, float64_dtype);
  }
  return Api::AsArray(FromPython("host_array")(name, array));
}

// Its kind, and the names that its parameters may be given under.
auto Describe(const std::string& name) {
  constexpr std::array kKinds = {"real", "positive",       "counts",
                                 "rows", "rows of counts", "function"};
  const DistributionInfo& info = RowOf(name);
  std::vector<std::string> names;
  for (uint32_t slot = kFirstParameter; slot < kSlots; ++slot) {
    if (const char* const own = SlotName(info, slot)) names.emplace_back(own);
  }
  return std::tuple(kKinds.at(static_cast<size_t>(info.kind)), names);
}

}  // namespace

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

View ViewOf(const nb::ndarray<nb::ro>& tensor) {
  Array array = {tensor.data(), DtypeOf(tensor.dtype())};
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    array.dimensions.push_back(static_cast<int64_t>(tensor.shape(axis)));
    // CuPy divides a negative stride as an unsigned number. This undoes that.
    const auto stride = static_cast<uint64_t>(tensor.stride(axis));
    array.strides.push_back(static_cast<int64_t>(stride * SizeOf(array.dtype)));
  }
  return {std::move(array), tensor.device_type(), tensor.device_id(), tensor};
}

const char* SlotName(const DistributionInfo& info, uint32_t slot) {
  if (slot < kFirstParameter) return kOptionNames[slot];
  const Parameter& parameter = info.slots[OperandIn(slot)];
  return (slot - kFirstParameter) % 2 == 0 ? parameter.name
                                           : parameter.reciprocal.name;
}

void RefuseKeyword(nb::handle name) {
  const absl::string_view text = nb::cast<const char*>(name);
  const bool of_a_sequence =
      text == "seed" || text == "stream" || text == "offset";
  throw nb::type_error(
      nb::str("unexpected keyword argument {!r}{}")
          .format(name, of_a_sequence ? "; a generator has its own" : "")
          .c_str());
}

Arguments Arguments::Named(nb::handle name, const nb::dict& parameters) {
  Arguments arguments = {&InfoOf(kNormal), 0, 0, {}};
  if (!PyUnicode_Check(name.ptr()) && nb::isinstance<Model>(name)) {
    arguments.model = nb::cast<const Model*>(name);
  } else {
    arguments.info = &RowOf(nb::cast<std::string>(name));
  }
  const DistributionInfo& info = *arguments.info;
  for (const auto& [key, value] : parameters) {
    const auto slot = SlotNamed(info, key, kFirstParameter, kSlots);
    // Bind says which names there are.
    if (!slot) Unwrap(Bind(info.number, {{{nb::cast<const char*>(key)}}}));
    arguments.Set(*slot, value.ptr());
  }
  return arguments;
}

Arguments Arguments::Named(nb::handle name, const nb::dict& parameters,
                           const nb::dict& options) {
  Arguments arguments = Named(name, parameters);
  for (const auto& [key, value] : options) {
    const auto slot = SlotNamed(*arguments.info, key, 0, kFirstParameter);
    if (!slot) RefuseKeyword(key);
    arguments.Set(*slot, value.ptr());
  }
  return arguments;
}

bool Arguments::IsTrue(Slot slot) const {
  if (!Has(slot) || values[slot] == Py_False) return false;
  const int truth = PyObject_IsTrue(values[slot]);
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

void Arguments::AllowOnly(SlotSet options) const {
  const SlotSet others = named & ~options & (SetOf(kFirstParameter) - 1);
  if (others != 0)
    RefuseKeyword(nb::str(kOptionNames[std::countr_zero(others)]));
}

nb::dict Arguments::Between(uint32_t begin, uint32_t end) const {
  nb::dict found;
  for (uint32_t slot = begin; slot < end; ++slot) {
    if (Has(slot)) found[SlotName(*info, slot)] = (*this)[slot];
  }
  return found;
}

bool Arguments::MayBeOfALibrary() const {
  bool may = (given & SetOf(kDevice, kQueue)) != 0 ||
             (Has(kOut) && Py_TYPE(values[kOut]) != Api::array_type());
  const auto look_at = [&](uint32_t slot) {
    PyObject* const value = values[slot];
    may = may ||
          !(Py_TYPE(value) == Api::array_type() || IsPythonsNumber(value) ||
            IsList(value) || IsNumpysScalar(value));
  };
  ForEachParameter(look_at);
  if (Has(kAt)) look_at(kAt);
  return may;
}

Reading ReadOnHost(const char* name, nb::handle value) {
  if (IsNumber(value.ptr())) return {NumberOf(value.ptr())};
  nb::object owner = AsArrayOfFloats(name, value);
  const NdArray& array = NdArray::Of(owner);
  return {0,
          ArrayRef{array.data, FloatsOf(*array.dtype).value_or(Dtype::kBf16),
                   array.dimensions(), array.strides()},
          std::move(owner)};
}

void CheckNotRounded(const char* name, nb::handle value,
                     const Reading& reading) {
  constexpr double kExact = 0x1p53 - 1;
  if (!reading.array) {
    if (reading.number <= kExact) return;
  } else if (reading.owner.is(value)) {
    return;
  } else if (reading.array->dtype == Dtype::kF64 &&
             NdArray::Of(reading.owner)
                 .Is(NdArray::kInCsOrder | NdArray::kAligned)) {
    const std::span all(static_cast<const double*>(reading.array->data),
                        *CountOf(reading.array->dimensions));
    if (cpu::FirstOutside(0, kExact, all) == all.size()) return;
  }
  FromPython("refuse_rounding")(name, value);
}

bool IsOneIndex(nb::handle at) {
  return IsPythonsNumber(at.ptr()) || IsNumpysScalar(at.ptr());
}

Reading ReadIndices(nb::handle at) {
  const auto is_ready = [](const NdArray& own) {
    return own.Is(NdArray::kInCsOrder | NdArray::kAligned) &&
           (own.dtype->number == numpy::kInt64 ||
            own.dtype->number == numpy::kUint64) &&
           own.dtype->is_native();
  };
  nb::object owner =
      Py_TYPE(at.ptr()) == Api::array_type() && is_ready(NdArray::Of(at))
          ? nb::borrow(at)
          : FromPython("host_indices")(at);
  const NdArray& array = NdArray::Of(owner);
  return {0, ArrayRef{array.data, Dtype::kI64, array.dimensions(), {}},
          std::move(owner)};
}

Reading ReadView(nb::handle view) {
  return {0, ArrayRef::To(nb::cast<const View&>(view).array), nb::borrow(view)};
}

uint64_t ReadWhole(const char* name, nb::handle value) {
  if (!PyLong_Check(value.ptr()) && PyFloat_Check(value.ptr())) {
    const double x = PyFloat_AsDouble(value.ptr());
    if (x >= 0 && x <= 0x1p53 && x == std::floor(x)) return x;
  } else if (const nb::object index = nb::steal(PyNumber_Index(value.ptr()))) {
    const uint64_t number = PyLong_AsUnsignedLong(index.ptr());
    if (number != UINT64_MAX || PyErr_Occurred() == nullptr) return number;
  }
  PyErr_Clear();
  RefuseValue("{} is {!r}; it must be a whole number from 0 to 2^64 - 1", name,
              value);
}

void ReadSize(nb::handle size, Dimensions& dimensions) {
  const auto add = [&](nb::handle extent) {
    const uint64_t number = ReadWhole("size", extent);
    if (number > kIndexLimit)
      RefuseValue("size is {}; a stream has at most 2^56 samples", size);
    dimensions.push_back(static_cast<int64_t>(number));
  };
  if (PyLong_Check(size.ptr()) || PyUnicode_Check(size.ptr()) ||
      PySequence_Check(size.ptr()) == 0)
    return add(size);
  // An array with no dimensions has no length.
  if (PySequence_Size(size.ptr()) < 0) {
    PyErr_Clear();
    return add(size);
  }
  for (const nb::handle extent : size) add(extent);
}

ResultType ReadDtype(nb::handle spelling) {
  PyObject* known = PyDict_GetItemWithError(known_dtypes.ptr(), spelling.ptr());
  if (known == nullptr) {
    PyErr_Clear();
    const nb::object found = FromPython("result_type")(spelling);
    known_dtypes[spelling] = found;
    known = found.inc_ref().ptr();
  }
  return {static_cast<Dtype>(PyLong_AsLong(PyTuple_GetItem(known, 0))),
          PyTuple_GetItem(known, 1)};
}

ResultType DefaultType(const DistributionInfo& info) {
  const Dtype dtype = info.default_dtype();
  return {dtype, dtype == Dtype::kI64 ? int64_dtype : float64_dtype};
}

nb::tuple TupleOf(std::span<const int64_t> dimensions) {
  const nb::object extents = Owned(PyTuple_New(std::ssize(dimensions)));
  for (size_t axis = 0; axis < dimensions.size(); ++axis)
    PyTuple_SetItem(extents.ptr(), axis,
                    nb::int_(dimensions[axis]).release().ptr());
  return nb::borrow<nb::tuple>(extents);
}

void DefineArguments(nb::module_& module) {
  Api::Import();
  const nb::object dtype = nb::module_::import_("numpy").attr("dtype");
  float64_dtype = dtype("float64").release();
  int64_dtype = dtype("int64").release();
  known_dtypes = nb::dict().release();

  nb::class_<View>(module, "View")
      .def_rw("trusted", &View::trusted)
      .def_prop_ro("device", [](const View& view) {
        return std::tuple(view.device_type, view.device_id);
      });
  module.def("dlpack_view", ViewOf, nb::arg().noconvert());
  module.def("describe", Describe);
  module.def("whole", ReadWhole, nb::arg(), nb::arg().none());
  module.def("refuse_keyword", RefuseKeyword);
}

}  // namespace gammad::python
