// What a caller has typed, sorted by name, and how each kind of value is read.
#ifndef GAMMAD_CLIENT_PYTHON_ARGUMENTS_H_
#define GAMMAD_CLIENT_PYTHON_ARGUMENTS_H_

#include "client/python/binding.h"
#include "gammad/model.h"
#include "kernels/work/strided.h"

namespace gammad::python {

// A place for each thing that a call can be given. The options come first.
// Operand k is then at kFirstParameter + 2 k, and its reciprocal after it.
enum Slot : uint32_t {
  kSize,
  kDtype,
  kOut,
  kLog,
  kComponent,
  kSeed,
  kStream,
  kOffset,
  kDevices,
  kDevice,
  kQueue,
  kChecked,
  kDeviceSeed,
  kDeviceOffset,
  kFloor,
  kAt,
  kFirstParameter,
  kSlots = kFirstParameter + 2 * kMostOperands,
};

constexpr uint32_t OperandIn(uint32_t slot) {
  return (slot - kFirstParameter) / 2;
}

// A bit for each slot.
using SlotSet = uint32_t;

template <typename... Slots>
constexpr SlotSet SetOf(Slots... slots) {
  return ((1U << slots) | ...);
}

// Null if the distribution has no such parameter.
const char* SlotName(const DistributionInfo& info, uint32_t slot);

// Raises the TypeError for a keyword that a call does not take.
[[noreturn]] void RefuseKeyword(nb::handle name);

// It borrows the values.
struct Arguments {
  // Of a Model, or of the distribution or the function of this name.
  static Arguments Named(nb::handle name, const nb::dict& parameters);
  static Arguments Named(nb::handle name, const nb::dict& parameters,
                         const nb::dict& options);

  // None is as good as no value.
  void Set(uint32_t slot, PyObject* value) {
    named |= SetOf(slot);
    values[slot] = value;
    given = value == Py_None ? given & ~SetOf(slot) : given | SetOf(slot);
  }

  bool Has(uint32_t slot) const { return (given & SetOf(slot)) != 0; }
  nb::handle operator[](uint32_t slot) const {
    return Has(slot) ? values[slot] : Py_None;
  }
  bool IsTrue(Slot slot) const;

  // Refuses any other option.
  void AllowOnly(SlotSet options) const;

  // The parameters that have values, by name, and likewise the options.
  nb::dict Parameters() const { return Between(kFirstParameter, kSlots); }
  nb::dict Options() const { return Between(0, kFirstParameter); }
  nb::dict Between(uint32_t begin, uint32_t end) const;

  // Calls use(slot) for each parameter that has a value.
  template <typename Use>
  void ForEachParameter(Use use) const {
    for (SlotSet rest = given >> kFirstParameter; rest != 0; rest &= rest - 1)
      use(kFirstParameter + std::countr_zero(rest));
  }

  // Whether any may belong to a library other than NumPy.
  bool MayBeOfALibrary() const;

  const DistributionInfo* info;
  SlotSet named = 0;
  SlotSet given = 0;
  std::array<PyObject*, kSlots> values;  // Set only where they are given.
  const Model* model = nullptr;
  const ArrayRefs* read = nullptr;  // If the parameters are read already.
};

// An array that DLPack has described, on any device.
struct View {
  Array array;
  int device_type;  // As DLPack numbers them.
  int device_id;
  nb::ndarray<nb::ro> imported;
  bool trusted = false;  // Of a result: see FillOptions::trust_addresses.
};

Dtype DtypeOf(nb::dlpack::dtype type);
View ViewOf(const nb::ndarray<nb::ro>& tensor);

// A parameter's number, or its array and what keeps that.
struct Reading {
  double number = 0;
  std::optional<ArrayRef> array = std::nullopt;
  nb::object owner = {};
};

// Of a number or an array of any real type, in host memory.
Reading ReadOnHost(const char* name, nb::handle value);
// Refuses a value whose reading has rounded an integer.
void CheckNotRounded(const char* name, nb::handle value,
                     const Reading& reading);
// Whether `at` is one index, and no array of them.
bool IsOneIndex(nb::handle at);
// Of integers in host memory. They lie side by side, and have 64 bits.
Reading ReadIndices(nb::handle at);
// Of a View.
Reading ReadView(nb::handle view);

// An unsigned 64-bit integer, which may be written as 1e9.
uint64_t ReadWhole(const char* name, nb::handle value);

using Dimensions = absl::InlinedVector<int64_t, 6>;

// One number, or a sequence of them.
void ReadSize(nb::handle size, Dimensions& dimensions);

// A dtype in any library's spelling, and NumPy's that holds its values.
struct ResultType {
  Dtype dtype;
  nb::handle of_numpy;  // It is never freed.
};
ResultType ReadDtype(nb::handle spelling);
ResultType DefaultType(const DistributionInfo& info);

nb::tuple TupleOf(std::span<const int64_t> dimensions);

// Raises a ValueError, whose text is made by str.format.
template <typename... Values>
[[noreturn]] void RefuseValue(const char* text, Values&&... values) {
  throw std::invalid_argument(
      nb::str(text).format(std::forward<Values>(values)...).c_str());
}

}  // namespace gammad::python

#endif  // GAMMAD_CLIENT_PYTHON_ARGUMENTS_H_
