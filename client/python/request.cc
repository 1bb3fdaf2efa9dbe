#include "client/python/request.h"

#include "absl/strings/str_split.h"
#include "client/python/numpy_abi.h"
#include "model/program.h"

namespace gammad::python {
namespace {

uint64_t ElementsOf(const ArrayRef& array) {
  uint64_t count = 1;
  for (const int64_t extent : array.dimensions) count *= extent;
  return count;
}

bool BroadcastsTo(std::span<const int64_t> from, std::span<const int64_t> to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

// An array of one value counts as a number, unless only an array may hold it.
void TakeOneNumber(const Parameter& parameter, bool summary, Reading& reading) {
  const ArrayRef& array = *reading.array;
  if (ElementsOf(array) != 1) return;
  reading.number =
      Widen(array.dtype, static_cast<const std::byte*>(array.data), 0);
  if (summary || array.dimensions.empty() || !parameter.zero_in_arrays ||
      reading.number != 0)
    reading.array.reset();
}

void CheckForASummary(const char* name, const ArrayRef& array, bool rows) {
  if (!rows)
    RefuseValue("{} has {} values; a summary takes one", name,
                ElementsOf(array));
  if (array.dimensions.size() != 1)
    RefuseValue("{} has the shape {}; a summary takes one row", name,
                TupleOf(array.dimensions));
}

Dimensions DimensionsOf(nb::handle out) {
  if (nb::isinstance<View>(out)) {
    const auto& dimensions = nb::cast<const View&>(out).array.dimensions;
    return {dimensions.begin(), dimensions.end()};
  }
  if (PyObject_TypeCheck(out.ptr(), numpy::Api::array_type()) != 0) {
    const auto dimensions = numpy::NdArray::Of(out).dimensions();
    return {dimensions.begin(), dimensions.end()};
  }
  Dimensions dimensions;
  ReadSize(out.attr("shape"), dimensions);
  return dimensions;
}

// Unless it is named, it is that of `out`, or else the distribution's default.
ResultType TypeFor(const Arguments& arguments) {
  if (arguments.Has(kDtype)) return ReadDtype(arguments[kDtype]);
  if (!arguments.Has(kOut)) return DefaultType(*arguments.info);
  const nb::handle out = arguments[kOut];
  if (Py_TYPE(out.ptr()) == numpy::Api::array_type())
    return ReadDtype(&numpy::NdArray::Of(out).dtype->head);
  if (nb::isinstance<View>(out))
    return {nb::cast<const View&>(out).array.dtype, {}};
  return ReadDtype(out.attr("dtype"));
}

std::vector<std::string> ReadDevices(nb::handle given) {
  if (nb::isinstance<nb::str>(given))
    return absl::StrSplit(nb::cast<std::string>(given), ',');
  std::vector<std::string> devices;
  for (const nb::handle device : given) {
    if (!nb::try_cast(device, devices.emplace_back()))
      RefuseValue("devices has {!r}; it must hold strings", device);
  }
  return devices;
}

void RefuseFunction(nb::handle name) {
  if (!nb::isinstance<Model>(name))
    Unwrap(DistributionNamed(nb::cast<std::string>(name)));
}

// As NumPy does. False if they do not go together.
bool BroadcastWith(std::span<const int64_t> other, Dimensions& dimensions) {
  if (dimensions.empty()) {
    dimensions.assign(other.begin(), other.end());
    return true;
  }
  if (other.size() > dimensions.size())
    dimensions.insert(dimensions.begin(), other.size() - dimensions.size(), 1);
  auto own = dimensions.rbegin();
  for (auto extent = other.rbegin(); extent != other.rend(); ++extent, ++own) {
    if (*own == 1) *own = *extent;
    if (*extent != 1 && *extent != *own) return false;
  }
  return true;
}

}  // namespace

CallRequest::CallRequest(const Arguments& arguments, SlotSet allowed,
                         nb::handle arrays, bool summary) {
  arguments.AllowOnly(allowed);
  ReadOptions(arguments, allowed);
  const ArrayRefs given = ReadParameters(arguments, arrays, summary);
  ReadDimensions(arguments, summary);
  if (arguments.Has(kAt)) ReadAt(arguments, arrays);
  Raise(Broadcast(dimensions, given, strided));
  if (work().width != 0 && !work().component)
    dimensions.push_back(work().width);
  if (!summary) return;
  Raise(ShareEqualRows(strided));
  Raise(CheckSummary(work()));
}

void CallRequest::ReadOptions(const Arguments& arguments, SlotSet allowed) {
  Work& work = strided.work;
  const auto whole = [&](Slot slot) {
    return ReadWhole(SlotName(*arguments.info, slot), arguments[slot]);
  };
  const ResultType type = TypeFor(arguments);
  numpy_dtype = type.of_numpy;
  work.distribution = arguments.info->number;
  work.dtype = type.dtype;
  work.log = arguments.IsTrue(kLog);
  if ((allowed & SetOf(kSeed)) != 0)
    work.seed = arguments.Has(kSeed) ? whole(kSeed) : DrawSeed();
  if (arguments.Has(kStream)) work.stream = whole(kStream);
  if (arguments.Has(kOffset)) work.offset = whole(kOffset);
  if (arguments.Has(kComponent))
    work.component = std::min<uint64_t>(whole(kComponent), UINT32_MAX);
  if (arguments.Has(kFloor))
    work.floor = static_cast<double>(nb::float_(arguments[kFloor]));
  if (arguments.Has(kDevices)) {
    devices = ReadDevices(arguments[kDevices]);
    Raise(CheckDevices(devices));
  }
}

ArrayRefs CallRequest::ReadParameters(const Arguments& arguments,
                                      nb::handle arrays, bool summary) {
  const DistributionInfo& info = *arguments.info;
  Work& work = strided.work;
  NamedValues values;
  ArrayRefs given;
  arguments.ForEachParameter([&](uint32_t slot) {
    const char* const name = SlotName(info, slot);
    const size_t k = OperandIn(slot);
    const bool rows = info.has_rows() && k == 0;
    const bool whole = info.slots[k].range.whole;
    nb::object value = nb::borrow(arguments[slot]);
    if (arrays && !PyFloat_Check(value.ptr()))
      value = arrays.attr("own_view")(name, value, whole);
    const bool on_host =
        arguments.read == nullptr &&
        (PyFloat_CheckExact(value.ptr()) || PyLong_Check(value.ptr()) ||
         Py_TYPE(value.ptr()) == numpy::Api::array_type() ||
         !nb::isinstance<View>(value));
    Reading reading = on_host ? ReadOnHost(name, value)
                      : arguments.read != nullptr
                          ? Reading{0, (*arguments.read)[k]}
                          : ReadView(value);
    if (whole && on_host) CheckNotRounded(name, value, reading);
    if (reading.array) {
      const auto own = reading.array->dimensions;
      const size_t axes = own.size() - (rows && !own.empty() ? 1 : 0);
      if (!summary && !BroadcastWith(own.first(axes), dimensions))
        RefuseValue("{} has the shape {}, and does not broadcast with the rest",
                    name, TupleOf(own));
      if (on_host && !rows) TakeOneNumber(info.slots[k], summary, reading);
    }
    if (rows && (!reading.array || reading.array->dimensions.empty()))
      RefuseValue("{} is one number; it must have one for each component",
                  name);
    values.emplace_back() = {name, reading.number, reading.array.has_value()};
    if (!reading.array) return;
    if (summary) CheckForASummary(name, *reading.array, rows);
    if (on_host && arrays)
      reading = ReadView(arrays.attr("copied_view")(name, reading.owner));
    given[k] = reading.array;
    owners_[k] = std::move(reading.owner);
    if (rows)
      work.width = std::min<int64_t>(given[k]->dimensions.back(), UINT32_MAX);
  });
  if (arguments.model != nullptr) {
    Raise(model::BindModel(arguments.model->Result("").model, "", work));
  } else if (info.kind == Kind::kFunction) {
    Raise(BindFunction(values, arguments.IsTrue(kChecked), work));
  } else {
    work.operands = Unwrap(Bind(info.number, values));
  }
  return given;
}

void CallRequest::ReadDimensions(const Arguments& arguments, bool summary) {
  if (!summary && (arguments.given & SetOf(kSize, kOut)) == 0) return;
  Dimensions wanted;
  if (arguments.Has(kSize)) {
    ReadSize(arguments[kSize], wanted);
  } else if (arguments.Has(kOut)) {
    wanted = DimensionsOf(arguments[kOut]);
    if (work().width != 0 && !work().component && !wanted.empty())
      wanted.pop_back();
  }
  if (summary && wanted.size() != 1)
    RefuseValue(
        "size is {!r}; a summary is of all its samples, so its size is one "
        "number",
        arguments[kSize]);
  if (!BroadcastsTo(dimensions, wanted))
    RefuseValue(
        "size is {}, but the parameters have the shape {}, which does not "
        "broadcast to it",
        TupleOf(wanted), TupleOf(dimensions));
  dimensions = std::move(wanted);
}

// One index is that of the first sample. An array has one for each.
void CallRequest::ReadAt(const Arguments& arguments, nb::handle arrays) {
  const nb::handle at = arguments[kAt];
  strided.is_addressed = true;
  if (IsOneIndex(at)) {
    strided.work.offset = ReadWhole("at", at);
    return;
  }
  Reading reading =
      arrays ? ReadView(arrays.attr("index_view")(at)) : ReadIndices(at);
  const auto own = reading.array->dimensions;
  if (arguments.Has(kSize) ? !std::ranges::equal(dimensions, own)
                           : !BroadcastsTo(dimensions, own))
    RefuseValue(
        "at has the shape {}, but the samples have the shape {}; give an index "
        "for each",
        TupleOf(own), TupleOf(dimensions));
  dimensions.assign(own.begin(), own.end());
  strided.indices = static_cast<const uint64_t*>(reading.array->data);
  indices_ = std::move(reading.owner);
}

void DefineRequest(nb::module_& module) {
  nb::class_<CallRequest>(module, "Request")
      .def("place",
           [](CallRequest& request, uint64_t seed, uint64_t stream,
              uint64_t offset) {
             request.Place({seed, stream, offset});
           })
      .def("select",
           [](CallRequest& request, uint32_t component) {
             request.strided.work.component = component;
             Raise(CheckOutput(request.work()));
           })
      .def_prop_ro(
          "count",
          [](const CallRequest& request) { return request.work().count; })
      .def_prop_ro("row",
                   [](const CallRequest& request) {
                     const Work& work = request.work();
                     return work.width == 0 || work.component
                                ? nb::make_tuple()
                                : nb::make_tuple(work.width);
                   })
      .def_ro("dtype", &CallRequest::numpy_dtype);
  module.def("summary_request", [](nb::handle distribution,
                                   const nb::dict& parameters,
                                   const nb::dict& options, bool of_a_client) {
    RefuseFunction(distribution);
    return CallRequest::OfSummary(
        Arguments::Named(distribution, parameters, options),
        kOfAnyDraw | SetOf(kDevice, kQueue) | (of_a_client ? kOfAClient : 0));
  });
  module.def(
      "batches_request", [](nb::handle distribution, const nb::dict& parameters,
                            const nb::dict& options) {
        RefuseFunction(distribution);
        return CallRequest(Arguments::Named(distribution, parameters, options),
                           kOfAnyDraw | kOfAClient);
      });
}

}  // namespace gammad::python
