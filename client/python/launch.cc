// What gammad.torch's kernels ask of the library.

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

absl::Status FillTensor(const char* name, const nb::dict& tensors,
                        const Tensor& out, StridedWork& strided, uint64_t same,
                        int threads) {
  Work& work = strided.work;
  GAMMAD_ASSIGN_OR_RETURN(work.distribution, RowNamed(name));
  work.dtype = out.dtype;
  std::array<std::optional<Tensor>, kMostOperands> given;
  NamedValues values;
  ArrayRefs arrays;
  for (const auto& [key, tensor] : tensors) {
    const absl::string_view own = nb::cast<const char*>(key);
    const size_t k = OperandNamed(work.distribution, own);
    values.push_back({own, 1, true});
    arrays.at(k) = given.at(k).emplace(tensor).array();
  }
  GAMMAD_ASSIGN_OR_RETURN(work.operands, Bind(work.distribution, values));
  work.width = WidthOf(work, arrays);
  std::span<const int64_t> samples = out.dimensions;
  if (work.width != 0) {
    if (samples.empty() || samples.back() != work.width)
      return absl::InvalidArgumentError("out must hold whole rows");
    samples = samples.first(samples.size() - 1);
  }
  GAMMAD_RETURN_IF_ERROR(Broadcast(samples, arrays, strided));
  std::optional<Runs> runs;
  if (same != 0) strided.runs = &runs.emplace(RunsOf(samples, same));
  FillOptions options = {.queue = DeviceQueue::Cpu(threads), .checked = true};
  return FillUntilSignal(work, options, [&] {
    return FillOnQueue(std::move(strided), out.data, options);
  });
}

// As Launch, checked, for tensors on the CPU and a dense `out`. It is false if
// they are refused.
bool TryOnCpu(const char* name, const nb::dict& tensors, nb::handle out,
              nb::handle seed, bool log, nb::handle floor, uint64_t same,
              int threads) {
  StridedWork strided;
  strided.work.log = log;
  if (!seed.is_none())
    strided.work.seed = PyLong_AsUnsignedLongMask(seed.ptr());
  if (!floor.is_none()) strided.work.floor = nb::cast<double>(floor);
  try {
    const absl::Status status =
        FillTensor(name, tensors, Tensor(out), strided, same, threads);
    if (!absl::IsInvalidArgument(status)) Raise(status);
    return status.ok();
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

void DefineLaunch(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("try_on_cpu", TryOnCpu, any, any, any, or_none, any, or_none, any,
             any);
  module.def("launch", Launch, any, any, any, any, or_none, any, or_none, any,
             any);
}

}  // namespace gammad::python
