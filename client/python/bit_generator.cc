// A generator's uniform samples, as the random bits of NumPy's algorithms.

#include "client/python/binding.h"
#include "gammad/family.h"
#include "gammad/rng.h"

namespace gammad::python {
namespace {

// NumPy's bitgen_t, which is part of its C interface.
struct BitFunctions {
  void* state;
  uint64_t (*next_uint64)(void*);
  uint32_t (*next_uint32)(void*);
  double (*next_double)(void*);
  uint64_t (*next_raw)(void*);
};

// It takes each sample from the generator as it is asked for, so the position
// is all of its state. NumPy's lock keeps it to one thread at a time.
class Bits {
 public:
  explicit Bits(Rng& rng) : rng_(rng) { Raise(Prepare({}, {"uniform"})); }

  double Unit() { return UnitAt(Take(1)); }

  uint32_t Half() { return HalfOf(Unit()); }

  uint64_t Word() {
    Position at = Take(2);
    const uint64_t high = HalfOf(UnitAt(at));
    ++at.offset;
    return high << 32 | HalfOf(UnitAt(at));
  }

 private:
  // So many samples share their Philox draws.
  static constexpr uint64_t kKept = 512;

  static uint32_t HalfOf(double unit) {
    return static_cast<uint32_t>(unit * 0x1p32);
  }

  // NumPy's functions cannot fail, but Python notices an error that they leave.
  // Until they return, they need bits that end their loops.
  [[gnu::cold]] static Position Fail(const absl::Status& status) {
    const nb::gil_scoped_acquire lock;
    PyErr_SetString(PyExc_ValueError, std::string(status.message()).c_str());
    return DefaultRng().position();
  }

  // These two are inlined so that the position stays in registers.
  [[gnu::always_inline]] Position Take(uint64_t count) {
    const absl::StatusOr<Position> at = rng_.Skip(count);
    return at.ok() ? *at : Fail(at.status());
  }

  [[gnu::always_inline]] double UnitAt(const Position& at) {
    if (at.offset - first_kept_.offset >= kKept ||
        at.seed != first_kept_.seed || at.stream != first_kept_.stream)
        [[unlikely]]
      Keep(at.seed, at.stream, at.offset / kKept * kKept);
    return kept_[at.offset % kKept];
  }

  [[gnu::noinline]] void Keep(uint64_t seed, uint64_t stream, uint64_t offset) {
    first_kept_ = {seed, stream, offset};
    const absl::Status status =
        Rng(first_kept_).Fill(uniform_, std::span(kept_));
    if (!status.ok()) Fail(status);
  }

  Rng& rng_;
  const Distribution uniform_ = {"uniform", {{"low", 0.0}, {"high", 1.0}}};
  Position first_kept_ = {.offset = uint64_t{1} << 63};
  std::array<double, kKept> kept_ = {};
};

template <auto kMethod>
auto NextOf(void* bits) {
  return (static_cast<Bits*>(bits)->*kMethod)();
}

// The capsule is that of a new numpy.random.BitGenerator.
void Serve(Bits& bits, nb::handle capsule) {
  void* const functions = PyCapsule_GetPointer(capsule.ptr(), "BitGenerator");
  if (functions == nullptr) throw nb::python_error();
  *static_cast<BitFunctions*>(functions) = {
      &bits, NextOf<&Bits::Word>, NextOf<&Bits::Half>, NextOf<&Bits::Unit>,
      NextOf<&Bits::Word>};
}

}  // namespace

void DefineBitGenerator(nb::module_& module) {
  nb::class_<Bits>(module, "Bits")
      .def(nb::init<Rng&>(), nb::keep_alive<1, 2>())
      .def("serve", Serve);
  module.def("restore", [](Rng& rng, const Rng& saved) { rng = saved; });
}

}  // namespace gammad::python
