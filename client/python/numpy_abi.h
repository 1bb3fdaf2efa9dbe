// The little of NumPy's C interface that the package uses. It is the same in
// NumPy 1 and 2, so the build needs none of NumPy's headers.
#ifndef GAMMAD_CLIENT_PYTHON_NUMPY_ABI_H_
#define GAMMAD_CLIENT_PYTHON_NUMPY_ABI_H_

#include <cstdint>
#include <span>

#include "client/python/binding.h"

namespace gammad::python::numpy {

enum TypeNumber : int {
  kUint16 = 4,
  kInt64 = 7,
  kUint64 = 8,
  kLastInteger = 10,  // Booleans and integers have the numbers up to this.
  kFloat32 = 11,
  kFloat64 = 12,
  kHalf = 23,
};

// The start of a dtype.
struct Descriptor {
  bool is_native() const { return byte_order == '=' || byte_order == '|'; }

  PyObject head;
  PyTypeObject* scalar_type;
  char kind;
  char letter;
  char byte_order;
  char unused;
  int number;
};

// The start of an ndarray.
struct NdArray {
  static constexpr int kInCsOrder = 0x1;
  static constexpr int kAligned = 0x100;
  static constexpr int kWriteable = 0x400;

  static const NdArray& Of(nb::handle array) {
    return *reinterpret_cast<const NdArray*>(array.ptr());
  }

  bool Is(int wanted) const { return (flags & wanted) == wanted; }
  std::span<const int64_t> dimensions() const { return {extents, Rank()}; }
  std::span<const int64_t> strides() const { return {steps, Rank()}; }
  size_t Rank() const { return rank; }

  PyObject head;
  void* data;
  int rank;
  const int64_t* extents;
  const int64_t* steps;
  PyObject* base;
  Descriptor* dtype;
  int flags;
};

// NumPy's table of types and functions.
class Api {
 public:
  static void Import() {
    const nb::module_ numpy = nb::module_::import_("numpy");
    const bool old = nb::str(numpy.attr("__version__")).c_str()[0] == '1';
    const nb::object capsule =
        nb::module_::import_(old ? "numpy.core.multiarray"
                                 : "numpy._core.multiarray")
            .attr("_ARRAY_API");
    table_ = static_cast<void**>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
    if (table_ == nullptr) throw nb::python_error();
    if (Entry<unsigned()>(0)() >> 24 > 2)
      throw nb::import_error("gammad knows the arrays of NumPy 1 and 2 only");
  }

  static PyTypeObject* array_type() { return Entry<PyTypeObject>(2); }
  static PyTypeObject* scalar_type() { return Entry<PyTypeObject>(10); }

  static nb::object DtypeOfScalar(nb::handle scalar) {
    return Owned(Entry<PyObject*(PyObject*)>(57)(scalar.ptr()));
  }

  static nb::object Scalar(void* data, nb::handle dtype) {
    return Owned(Entry<PyObject*(void*, PyObject*, PyObject*)>(60)(
        data, dtype.ptr(), nullptr));
  }

  // As numpy.asarray. The dtype may be null.
  static nb::object AsArray(nb::handle value, nb::handle dtype = {}) {
    constexpr int kForceCast = 0x10;
    return Owned(
        Entry<PyObject*(PyObject*, PyObject*, int, int, int, PyObject*)>(69)(
            value.ptr(), dtype.inc_ref().ptr(), 0, 0, kForceCast, nullptr));
  }

  static nb::object Empty(std::span<const int64_t> dimensions,
                          nb::handle dtype) {
    return Owned(Entry<PyObject*(PyTypeObject*, PyObject*, int, const int64_t*,
                                 const int64_t*, void*, int, PyObject*)>(94)(
        array_type(), dtype.inc_ref().ptr(), dimensions.size(),
        dimensions.data(), nullptr, nullptr, 0, nullptr));
  }

 private:
  template <typename T>
  static T* Entry(int number) {
    return reinterpret_cast<T*>(table_[number]);
  }

  static inline void** table_ = nullptr;
};

}  // namespace gammad::python::numpy

#endif  // GAMMAD_CLIENT_PYTHON_NUMPY_ABI_H_
