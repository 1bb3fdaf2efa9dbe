#include "client/python/draw.h"

#include "client/python/numpy_abi.h"
#include "client/resolve.h"

namespace gammad::python {
namespace {

SlotSet OptionsOf(const Caller& caller, const DistributionInfo& info) {
  if (info.kind == Kind::kFunction) return kOfAFunction;
  return kOfAnyDraw | kInProcess | SetOf(kOut) |
         (caller.sequence != nullptr ? SetOf(kAt)
          : caller.rng == nullptr    ? kOfAClient
                                     : 0);
}

FillOptions FillOptionsOf(const Arguments& arguments) {
  FillOptions options;
  if (arguments.Has(kChecked) || arguments.info->kind == Kind::kFunction)
    options.checked = arguments.IsTrue(kChecked);
  return options;
}

void FillHere(const Caller& caller, CallRequest& request, void* out,
              FillOptions& options) {
  if (caller.sequence != nullptr)
    request.Place({caller.sequence->seed, caller.sequence->stream,
                   request.work().offset});
  const auto fill = [&] {
    return caller.rng == nullptr
               ? FillOnQueue(std::move(request.strided), out, options)
               : FillNext(*caller.rng, std::move(request.strided), out,
                          options);
  };
  Raise(FillUntilSignal(request.work(), options, fill));
}

void FillOnHost(const Caller& caller, const Arguments& arguments,
                CallRequest& request, void* out) {
  Link* const link =
      (arguments.given & kInProcess) == 0 ? caller.link : nullptr;
  if (link == nullptr || !link->WantsADaemon(request)) {
    FillOptions options = FillOptionsOf(arguments);
    FillHere(caller, request, out, options);
  } else if (caller.rng == nullptr) {
    link->FillFromADaemon(request, out);
  } else {
    Raise(caller.rng->Take(request.work().count, [&](const Position& at) {
      request.Place(at);
      link->FillFromADaemon(request, out);
      return absl::OkStatus();
    }));
  }
  if (link != nullptr) link->WarnOfFallback();
}

// Whether samples can be written straight to it.
bool CheckOut(const CallRequest& request, nb::handle out) {
  using numpy::NdArray;
  const NdArray& array = NdArray::Of(out);
  const nb::handle dtype = &array.dtype->head;
  if (!std::ranges::equal(array.dimensions(), request.dimensions) ||
      !(dtype.is(request.numpy_dtype) || dtype.equal(request.numpy_dtype)))
    RefuseValue("out is {} {}; it must be {} {}", dtype,
                TupleOf(array.dimensions()), request.numpy_dtype,
                TupleOf(request.dimensions));
  if (!array.Is(NdArray::kWriteable))
    throw std::invalid_argument("out is read-only");
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (request.work().operands[k].is_array() &&
        Overlaps(request.strided, k, array.data))
      return false;
  }
  return array.Is(NdArray::kInCsOrder | NdArray::kAligned);
}

nb::object DrawOneValue(const Caller& caller, const Arguments& arguments,
                        CallRequest& request) {
  const Dtype dtype = request.work().dtype;
  alignas(8) std::byte value[8];
  FillOnHost(caller, arguments, request, value);
  // As in NumPy, a generator's is Python's own, whatever its parameters were.
  if ((caller.rng == nullptr && caller.sequence == nullptr) ||
      caller.link != nullptr || SizeOf(dtype) != 8)
    return numpy::Api::Scalar(value, request.numpy_dtype);
  if (dtype == Dtype::kI64) return nb::int_(ReadElement<int64_t>(value, 0));
  return nb::float_(ReadElement<double>(value, 0));
}

nb::object DrawOnHost(const Caller& caller, const Arguments& arguments) {
  using numpy::Api;
  const nb::handle out = arguments[kOut];
  if (!out.is_none() && PyObject_TypeCheck(out.ptr(), Api::array_type()) == 0)
    throw nb::type_error(nb::str("out is a {}; it must be an array")
                             .format(out.type().attr("__name__"))
                             .c_str());
  CallRequest request(arguments, OptionsOf(caller, *arguments.info));
  if (arguments.Has(kDeviceSeed) || arguments.Has(kDeviceOffset))
    throw std::invalid_argument(
        "device_seed and device_offset are for a device's arrays");
  if (caller.link != nullptr) {
    if ((arguments.given & kInProcess) != 0)
      caller.link->StayHere(arguments.Has(kDevices));
    if (caller.rng == nullptr) caller.link->set_last_seed(request.work().seed);
  }
  if (request.dimensions.empty() && (arguments.given & SetOf(kSize, kOut)) == 0)
    return DrawOneValue(caller, arguments, request);
  nb::object result = !out.is_none() && CheckOut(request, out)
                          ? nb::borrow(out)
                          : Api::Empty(request.dimensions, request.numpy_dtype);
  FillOnHost(caller, arguments, request, numpy::NdArray::Of(result).data);
  if (out.is_none() || out.is(result)) return result;
  out[nb::ellipsis()] = result;
  return nb::borrow(out);
}

const uint64_t* WordOf(nb::handle view) {
  if (view.is_none()) return nullptr;
  return static_cast<const uint64_t*>(nb::cast<const View&>(view).array.data);
}

// `arrays` is an Arrays of _in_process.py.
nb::object DrawInALibrary(const Caller& caller, const Arguments& arguments,
                          nb::handle arrays) {
  CallRequest request(arguments, OptionsOf(caller, *arguments.info), arrays);
  if (caller.link != nullptr) {
    caller.link->StayHere(arguments.Has(kDevices));
    if (caller.rng == nullptr) caller.link->set_last_seed(request.work().seed);
  }
  const nb::object made = arrays.attr("result")(
      TupleOf(request.dimensions), static_cast<int>(request.work().dtype));
  const auto word = [&](Slot slot) {
    return arrays.attr("word")(SlotName(*arguments.info, slot),
                               arguments[slot]);
  };
  const nb::object seed = word(kDeviceSeed);
  const nb::object offset = word(kDeviceOffset);
  const nb::object view = made[1];
  FillView(caller, arguments, request,
           nb::cast<QueueTuple>(arrays.attr("queue")), {view, seed, offset});
  arrays.attr("launched")();
  return made[0];
}

nb::object DrawAnywhere(const Caller& caller, const Arguments& arguments) {
  if (!arguments.MayBeOfALibrary()) return DrawOnHost(caller, arguments);
  const nb::object arrays =
      nb::module_::import_("gammad._in_process")
          .attr("arrays_of")(arguments.Parameters(), arguments.Options());
  return arrays.is_none() ? DrawOnHost(caller, arguments)
                          : DrawInALibrary(caller, arguments, arrays);
}

}  // namespace

void FillView(const Caller& caller, const Arguments& arguments,
              CallRequest& request, const QueueTuple& queue,
              const std::array<nb::handle, 3>& views) {
  const View& out = nb::cast<const View&>(views[0]);
  const Array& array = out.array;
  if (array.dtype != request.work().dtype ||
      !std::ranges::equal(array.dimensions, request.dimensions))
    throw std::invalid_argument("out has the wrong size");
  int64_t dense = SizeOf(array.dtype);
  bool gaps = false;
  for (size_t axis = array.dimensions.size(); axis-- != 0;
       dense *= array.dimensions[axis])
    gaps |= array.dimensions[axis] != 1 && array.strides[axis] != dense;
  if (gaps && dense != 0)
    throw std::invalid_argument("out must be contiguous, in C's order");
  FillOptions options = FillOptionsOf(arguments);
  options.queue = QueueOf(queue);
  options.device_seed = WordOf(views[1]);
  options.device_offset = WordOf(views[2]);
  options.trust_addresses = out.trusted;
  FillHere(caller, request, const_cast<void*>(array.data), options);
}

nb::object Draw(const Caller& caller, const Arguments& arguments) {
  if (caller.sequence != nullptr && !arguments.Has(kAt))
    throw nb::type_error(
        "a Sequence has no next sample; give the indices as at=");
  nb::object result = DrawAnywhere(caller, arguments);
  if (caller.link != nullptr && caller.rng != nullptr)
    caller.link->set_last_seed(caller.rng->position().seed);
  return result;
}

void DefineDraw(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def(
      "draw",
      [](Rng* rng, Link* link, nb::handle name, const nb::dict& parameters,
         const nb::dict& options) {
        return Draw({rng, link}, Arguments::Named(name, parameters, options));
      },
      or_none, or_none, any, any, any);
}

}  // namespace gammad::python
