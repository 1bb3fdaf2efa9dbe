// _core.Native: a method or a function that Python only declares. A call goes
// from its arguments straight to Draw, since a frame of Python's would take
// longer than a sample.

#include "client/python/draw.h"

// After Python.h.
#include <structmember.h>

namespace gammad::python {
namespace {

// What Python has declared. The names are interned.
struct Signature {
  // For a call that does not fit the rest, of which it raises the error.
  nb::object declared;
  // None, or for a function of another library's arrays: it gets the name, the
  // parameters and the options, and returns the result or None.
  nb::object detour;
  nb::object default_values;  // It keeps those of `defaults`.
  Arguments defaults;
  std::vector<uint32_t> positional = {};
  SlotSet required = 0;
  std::vector<std::pair<nb::object, uint32_t>> keywords = {};
};

struct Native {
  PyObject head;
  vectorcallfunc call;
  PyObject* attributes;
  Signature* signature;
};

// These are never freed.
nb::handle native_type, method_type, rng_name, link_name, start_name, rethrow;

nb::object Interned(const char* text) {
  return nb::steal(PyUnicode_InternFromString(text));
}

uint32_t SlotOf(const Signature& signature, nb::handle name) {
  for (const auto& [keyword, slot] : signature.keywords) {
    if (keyword.is(name)) return slot;
  }
  for (const auto& [keyword, slot] : signature.keywords) {
    if (keyword.equal(name)) return slot;
  }
  RefuseKeyword(name);
}

// A generator has both attributes, of which its link may be None. So has a
// client, whose generator is. A Sequence has neither, but a start.
template <typename T>
T* PartOf(nb::handle self, nb::handle name, nb::object& kept) {
  kept = Owned(PyObject_GetAttr(self.ptr(), name.ptr()));
  if (kept.is_none()) return nullptr;
  static const nb::handle type = nb::type<T>();
  if (!kept.type().is(type)) throw nb::type_error("self must be gammad's");
  return nb::inst_ptr<T>(kept);
}

nb::object CallNative(const Signature& signature, PyObject* const* values,
                      size_t count, PyObject* names) {
  const size_t first = signature.defaults.info->kind == Kind::kFunction ? 0 : 1;
  Arguments arguments = signature.defaults;
  bool fits = count >= first && count - first <= signature.positional.size();
  for (size_t i = first; fits && i < count; ++i)
    arguments.Set(signature.positional[i - first], values[i]);
  const Py_ssize_t keywords = names == nullptr ? 0 : PyTuple_Size(names);
  for (Py_ssize_t i = 0; fits && i < keywords; ++i) {
    const uint32_t slot = SlotOf(signature, PyTuple_GetItem(names, i));
    fits = (arguments.named & SetOf(slot)) == 0;
    arguments.Set(slot, values[count + i]);
  }
  if (!fits || (signature.required & ~arguments.named) != 0) {
    Owned(PyObject_Vectorcall(signature.declared.ptr(), values, count, names));
    throw nb::type_error("the arguments do not fit");
  }
  if (!signature.detour.is_none() && arguments.MayBeOfALibrary()) {
    arguments.AllowOnly(kOfAFunction);
    nb::object result = signature.detour(
        arguments.info->name, arguments.Parameters(), arguments.Options());
    if (!result.is_none()) return result;
  }
  if (first == 0) return Draw({}, arguments);
  nb::object kept[3];
  Caller caller = {PartOf<Rng>(values[0], rng_name, kept[0]),
                   PartOf<Link>(values[0], link_name, kept[1])};
  if (caller.rng == nullptr && caller.link == nullptr)
    caller.sequence = PartOf<Position>(values[0], start_name, kept[2]);
  return Draw(caller, arguments);
}

PyObject* Vectorcall(PyObject* self, PyObject* const* values, size_t count,
                     PyObject* names) {
  try {
    return CallNative(*reinterpret_cast<Native*>(self)->signature, values,
                      PyVectorcall_NARGS(count), names)
        .release()
        .ptr();
  } catch (const std::exception&) {
    // nanobind knows which of Python's errors each one is.
    return PyObject_CallNoArgs(rethrow.ptr());
  }
}

PyObject* BindTo(PyObject* self, PyObject* instance, PyObject*) {
  if (instance == nullptr) return Py_NewRef(self);
  return PyObject_CallFunctionObjArgs(method_type.ptr(), self, instance,
                                      nullptr);
}

// As a function, it is pickled by its name.
PyObject* NameOfNative(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* ReprOfNative(PyObject* self) {
  return PyObject_Repr(
      reinterpret_cast<Native*>(self)->signature->declared.ptr());
}

void FreeNative(PyObject* self) {
  const nb::object type = nb::steal(nb::handle(self).type());
  auto* const native = reinterpret_cast<Native*>(self);
  delete native->signature;
  Py_XDECREF(native->attributes);
  PyObject_Free(self);
}

nb::object NewNativeType() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Native, call), READONLY,
       nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(Native, attributes), READONLY,
       nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  static PyMethodDef methods[] = {
      {"__reduce__", NameOfNative, METH_NOARGS, nullptr}, {}};
  static PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
      {Py_tp_descr_get, reinterpret_cast<void*>(BindTo)},
      {Py_tp_repr, reinterpret_cast<void*>(ReprOfNative)},
      {Py_tp_dealloc, reinterpret_cast<void*>(FreeNative)},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      {Py_tp_methods, methods},
      {}};
  static PyType_Spec spec = {
      "gammad._core.Native", sizeof(Native), 0,
      Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR |
          Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
      slots};
  return Owned(PyType_FromSpec(&spec));
}

// `positional` leaves out self, and `defaults` has those that any of them has.
nb::object NewNative(nb::object declared, const std::string& name,
                     const nb::tuple& positional, const nb::dict& defaults,
                     nb::object detour) {
  auto signature = std::make_unique<Signature>(
      Signature{std::move(declared), std::move(detour), defaults,
                Arguments::Named(nb::cast(name), {})});
  const DistributionInfo& info = *signature->defaults.info;
  for (uint32_t i = 0; i < kSlots; ++i) {
    const uint32_t slot = (i + kFirstParameter) % kSlots;
    if (const char* const keyword = SlotName(info, slot))
      signature->keywords.emplace_back(Interned(keyword), slot);
  }
  for (const nb::handle keyword : positional) {
    const uint32_t slot = SlotOf(*signature, keyword);
    signature->positional.push_back(slot);
    if (!defaults.contains(keyword)) {
      signature->required |= SetOf(slot);
    } else if (slot >= kFirstParameter &&
               info.slots.at(OperandIn(slot)).required) {
      // The table has the others' defaults.
      signature->defaults.Set(slot, nb::object(defaults[keyword]).ptr());
    }
  }
  signature->defaults.named = 0;
  nb::object made = Owned(PyType_GenericAlloc(
      reinterpret_cast<PyTypeObject*>(native_type.ptr()), 0));
  auto* const native = reinterpret_cast<Native*>(made.ptr());
  native->call = Vectorcall;
  native->signature = signature.release();
  return made;
}

}  // namespace

void DefineNative(nb::module_& module) {
  native_type = NewNativeType().release();
  method_type =
      nb::object(nb::module_::import_("types").attr("MethodType")).release();
  rng_name = Interned("_rng").release();
  link_name = Interned("_link").release();
  start_name = Interned("_start").release();
  rethrow = nb::cpp_function([] {
              std::rethrow_exception(std::current_exception());
            }).release();
  const auto any = nb::arg();
  module.def("native", NewNative, any, any, any, any, nb::arg().none());
}

}  // namespace gammad::python
