// What gammad.torch's kernels ask of the library.

#include <cfloat>

#include "client/python/draw.h"
#include "client/python/tensors.h"
#include "client/resolve.h"
#include "common/status_macros.h"

namespace gammad::python {
namespace {

// Along each dimension whose bit is set in `same`, the samples share their
// random bits.
Runs RunsOf(std::span<const int64_t> dimensions, uint64_t same) {
  std::vector<Runs::Dimension> all(dimensions.size());
  uint64_t step = 1;
  for (size_t axis = all.size(); axis-- != 0;) {
    const bool shared = axis < 64 && (same >> axis & 1) != 0;
    all[axis] = {static_cast<uint64_t>(dimensions[axis]), shared ? 0 : step, 0};
    if (!shared) step *= dimensions[axis];
  }
  return Runs(all);
}

// The arrays are Views. The seed is a number, a View of one on the device, or
// None for a function.
void Launch(const std::string& name, const nb::dict& parameters, nb::handle out,
            const QueueTuple& queue, nb::handle seed, nb::handle log,
            nb::handle floor, nb::handle checked, uint64_t same) {
  Arguments arguments = Arguments::Named(nb::cast(name), parameters, {});
  const bool on_device = !PyLong_Check(seed.ptr()) && !seed.is_none();
  arguments.Set(kOut, out.ptr());
  arguments.Set(kLog, log.ptr());
  arguments.Set(kFloor, floor.ptr());
  arguments.Set(kChecked, checked.ptr());
  CallRequest request(arguments, kOfAFunction | SetOf(kFloor));
  Work& work = request.strided.work;
  if (PyLong_Check(seed.ptr()))
    work.seed = PyLong_AsUnsignedLongMask(seed.ptr());
  std::optional<Runs> runs;
  if (same != 0) {
    const std::span<const int64_t> all = request.dimensions;
    request.strided.runs =
        &runs.emplace(RunsOf(all.first(all.size() - (work.width != 0)), same));
  }
  FillView({}, arguments, request, queue,
           {out, on_device ? seed : nb::handle(Py_None), Py_None});
}

using Tensors = std::array<std::optional<Tensor>, kMostOperands>;

// One whose dtype they promote to. Null unless that is plain to see.
const Tensor* Widest(const Tensors& tensors) {
  const Tensor* widest = nullptr;
  for (const std::optional<Tensor>& one : tensors) {
    if (!one || (widest != nullptr && one->dtype == widest->dtype)) continue;
    if (one->dtype == Dtype::kI64) return nullptr;
    if (widest == nullptr || SizeOf(one->dtype) > SizeOf(widest->dtype)) {
      widest = &*one;
    } else if (SizeOf(one->dtype) == SizeOf(widest->dtype)) {
      return nullptr;
    }
  }
  return widest;
}

absl::StatusOr<nb::object> NewTensor(const nb::dict& parameters,
                                     nb::handle size, bool floored,
                                     uint64_t same, StridedWork& strided) {
  Work& work = strided.work;
  Tensors tensors;
  NamedValues values;
  ArrayRefs arrays;
  Dimensions dimensions;
  if (!size.is_none()) {
    for (const nb::handle extent : size)
      dimensions.push_back(nb::cast<int64_t>(extent));
  }
  for (const auto& [key, tensor] : parameters) {
    const absl::string_view name = nb::cast<const char*>(key);
    const size_t k = OperandNamed(work.distribution, name);
    values.push_back({name, 1, true});
    arrays.at(k) = tensors.at(k).emplace(tensor).array();
    if (size.is_none() && !BroadcastWith(arrays[k]->dimensions, dimensions))
      return absl::InvalidArgumentError("the parameters do not broadcast");
  }
  const Tensor* const like = Widest(tensors);
  if (like == nullptr) return absl::InvalidArgumentError("the dtypes are odd");
  work.dtype = like->dtype;
  if (floored && work.dtype != Dtype::kF16)
    work.floor = work.dtype == Dtype::kF64 ? DBL_MIN : FLT_MIN;
  GAMMAD_ASSIGN_OR_RETURN(work.operands, Bind(work.distribution, values));
  work.width = WidthOf(work, arrays);
  GAMMAD_ASSIGN_OR_RETURN(const auto samples,
                          SampleDimensions(work, dimensions));
  GAMMAD_RETURN_IF_ERROR(Broadcast(samples, arrays, strided));
  std::optional<Runs> runs;
  if (same != 0) strided.runs = &runs.emplace(RunsOf(samples, same));
  nb::object out = like->NewEmpty(dimensions);
  void* const data = Tensor(out).data;
  FillOptions options = {
      .queue = DeviceQueue::Cpu(TorchThreadsFor(work.count * work.values())),
      .checked = true};
  GAMMAD_RETURN_IF_ERROR(FillUntilSignal(work, options, [&] {
    return FillOnQueue(std::move(strided), data, options);
  }));
  return out;
}

// As Launch, checked, from tensors on the CPU to a new one. It gives None if
// they are refused. If `floored`, no sample is subnormal or 0, but for an f16.
nb::object TryOnCpu(const char* name, const nb::dict& parameters,
                    nb::handle size, nb::handle seed, bool log, bool floored,
                    uint64_t same) {
  StridedWork strided;
  strided.work.distribution = Unwrap(RowNamed(name));
  strided.work.log = log;
  if (!seed.is_none())
    strided.work.seed = PyLong_AsUnsignedLongMask(seed.ptr());
  try {
    auto made = NewTensor(parameters, size, floored, same, strided);
    return absl::IsInvalidArgument(made.status()) ? nb::none()
                                                  : Unwrap(std::move(made));
  } catch (const std::invalid_argument&) {
    return nb::none();
  }
}

}  // namespace

void DefineLaunch(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("try_on_cpu", TryOnCpu, any, any, or_none, or_none, any, any, any);
  module.def("launch", Launch, any, any, any, any, or_none, any, or_none, any,
             any);
}

}  // namespace gammad::python
