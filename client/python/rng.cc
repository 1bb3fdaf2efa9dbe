// The engine in Python's own process.

#include "gammad/rng.h"

#include "client/python/binding.h"

namespace gammad::python {
namespace {

auto StartOf(const Position& at) {
  return std::tuple(at.seed, at.stream, at.offset);
}

// Calls use(seed, stream, offset), and gives the samples back if that raises.
nb::object Take(Rng& rng, uint64_t count, nb::handle use) {
  return Unwrap(rng.Take(count, [&](const Position& at) {
    return absl::StatusOr<nb::object>(use(at.seed, at.stream, at.offset));
  }));
}

}  // namespace

void DefineRng(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  nb::class_<Rng>(module, "Rng")
      .def(
          "__init__",
          [](Rng* self, std::optional<uint64_t> seed, uint64_t stream,
             uint64_t offset) {
            new (self) Rng(DefaultRng(seed, stream));
            Unwrap(self->Skip(offset));
          },
          or_none, any, any)
      .def_prop_ro("seeded", &Rng::seeded)
      .def("position", [](const Rng& rng) { return StartOf(rng.position()); })
      .def("take", Take)
      .def("spawn",
           [](Rng& rng, uint64_t count) { return Unwrap(rng.Spawn(count)); });
  nb::class_<Position>(module, "Start")
      .def(nb::init<uint64_t, uint64_t>())
      .def_ro("seed", &Position::seed)
      .def_ro("stream", &Position::stream);
  module.def("prepare", [](const QueueTuple& queue,
                           const std::vector<std::string>& distributions) {
    const DeviceQueue on = QueueOf(queue);
    Raise(Unlocked([&] { return Prepare(on, distributions); }));
  });
  module.def("set_num_threads", SetNumThreads);
  module.def("format_position",
             [](uint64_t seed, uint64_t stream, uint64_t offset) {
               return Position{seed, stream, offset}.ToString();
             });
  module.def("parse_position", [](const std::string& text) {
    return StartOf(Unwrap(Position::Parse(text)));
  });
}

}  // namespace gammad::python
