// What gammad.torch's kernels ask of the library.

#include "client/python/draw.h"
#include "client/python/tensors.h"
#include "client/resolve.h"

namespace gammad::python {
namespace {

// Gives a request a seed that is a number. Along each dimension whose bit is
// set in `same`, the samples share their random bits, by way of `runs`.
void Seed(CallRequest& request, nb::handle seed, uint64_t same,
          std::optional<Runs>& runs) {
  Work& work = request.strided.work;
  if (PyLong_Check(seed.ptr()))
    work.seed = PyLong_AsUnsignedLongMask(seed.ptr());
  if (same == 0) return;
  std::vector<Runs::Dimension> all(request.dimensions.size() -
                                   (work.width != 0));
  uint64_t step = 1;
  for (size_t axis = all.size(); axis-- != 0;) {
    const bool shared = axis < 64 && (same >> axis & 1) != 0;
    const auto extent = static_cast<uint64_t>(request.dimensions[axis]);
    all[axis] = {extent, shared ? 0 : step, 0};
    if (!shared) step *= extent;
  }
  request.strided.runs = &runs.emplace(all);
}

// The arrays are Views. The seed is a number, a View of one on the device, or
// None for a function.
void Launch(nb::handle name, const nb::dict& parameters, nb::handle out,
            const QueueTuple& queue, nb::handle seed, nb::handle log,
            nb::handle floor, nb::handle checked, uint64_t same) {
  Arguments arguments = Arguments::Named(name, parameters);
  const bool on_device = !PyLong_Check(seed.ptr()) && !seed.is_none();
  arguments.Set(kOut, out.ptr());
  arguments.Set(kLog, log.ptr());
  arguments.Set(kFloor, floor.ptr());
  arguments.Set(kChecked, checked.ptr());
  CallRequest request(arguments, kOfAFunction | SetOf(kFloor));
  std::optional<Runs> runs;
  Seed(request, seed, same, runs);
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

// As Launch, checked, from tensors on the CPU to a new one. `size` is without
// the width of any rows. If `floored`, the samples are clamped.
nb::object TryOnCpu(nb::handle name, const nb::dict& parameters,
                    nb::handle size, nb::handle seed, nb::handle log,
                    bool floored, uint64_t same) {
  Arguments arguments = Arguments::Named(name, parameters);
  Tensors tensors;
  ArrayRefs arrays;
  arguments.ForEachParameter([&](uint32_t slot) {
    const uint32_t k = OperandIn(slot);
    arrays[k] = tensors[k].emplace(arguments[slot]).array();
  });
  const Tensor* const like = Widest(tensors);
  if (like == nullptr) return nb::none();
  arguments.read = &arrays;
  arguments.Set(kSize, size.ptr());
  arguments.Set(kLog, log.ptr());
  arguments.Set(kChecked, Py_True);
  CallRequest request(arguments, SetOf(kSize, kLog, kChecked));
  std::optional<Runs> runs;
  Seed(request, seed, same, runs);
  Work& work = request.strided.work;
  work.dtype = like->dtype;
  if (floored) work.floor = ClampedFloor(work.dtype);
  nb::object out = like->NewEmpty(request.dimensions);
  void* const data = Tensor(out).data;
  FillOptions options = {
      .queue = DeviceQueue::Cpu(TorchThreadsFor(work.count * work.values())),
      .checked = true};
  Raise(FillUntilSignal(work, options, [&] {
    return FillOnQueue(std::move(request.strided), data, options);
  }));
  return out;
}

}  // namespace

void DefineLaunch(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("try_on_cpu", OrNone(TryOnCpu), any, any, or_none, or_none, any,
             any, any);
  module.def("launch", Launch, any, any, any, any, or_none, any, or_none, any,
             any);
}

}  // namespace gammad::python
