// What gammad.torch's kernels ask of the library.

#include "client/python/draw.h"
#include "client/python/tensors.h"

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

// The same, checked, for tensors on the CPU. It is false if they are refused.
bool TryOnCpu(const std::string& name, const nb::dict& tensors, nb::handle out,
              nb::handle seed, nb::handle log, nb::handle floor, uint64_t same,
              int threads) {
  try {
    nb::dict views;
    for (const auto& [key, tensor] : tensors) views[key] = ViewOfTensor(tensor);
    Launch(name, views, nb::cast(ViewOfTensor(out)), {0, 0, threads}, seed, log,
           floor, Py_True, same);
    return true;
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
