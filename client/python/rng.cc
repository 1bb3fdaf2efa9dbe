// The engine in Python's own process.

#include "gammad/rng.h"

#include "client/python/binding.h"
#include "client/resolve.h"
#include "gammad/special.h"
#include "kernels/cpu/kernel.h"

namespace gammad::python {
namespace {

// Makes the commonest draws with no Python in between: those of the default
// dtype on the host, whose parameters are numbers or plain NumPy arrays. For
// any other call, or a bad one, it gives None, and leaves the generator as it
// was.
class QuickDraw {
 public:
  // `call` holds the distribution's name, the size, and a value or None for
  // each name that `describe` gives.
  static nb::object Run(Rng& rng, const nb::tuple& call) {
    QuickDraw draw;
    return draw.Read(call) ? draw.Draw(rng) : nb::none();
  }

  static void Import() {
    const nb::module_ numpy = nb::module_::import_("numpy");
    empty_ = nb::object(numpy.attr("empty")).release();
    ndarray_ = nb::object(numpy.attr("ndarray")).release();
    float64_ = numpy.attr("dtype")("float64").release();
    int64_ = numpy.attr("dtype")("int64").release();
  }

 private:
  bool Read(const nb::tuple& call) {
    const auto name = nb::cast<const char*>(call[0]);
    const absl::StatusOr<DistributionNumber> number = DistributionNamed(name);
    if (!number.ok() || InfoOf(*number).kind == Kind::kRows) return false;
    info_ = &InfoOf(*number);
    size_t next = 2;
    for (const Parameter& parameter : info_->parameters()) {
      if (!ReadValue(parameter.name, call[next++]) ||
          (parameter.reciprocal.name != nullptr &&
           !ReadValue(parameter.reciprocal.name, call[next++])))
        return false;
    }
    return ReadSize(call[1]);
  }

  bool ReadValue(const char* name, nb::handle value) {
    if (value.is_none()) return true;
    double number = 0;
    if (PyFloat_Check(value.ptr()) || PyLong_CheckExact(value.ptr())) {
      if (!nb::try_cast(value, number)) return false;
      values_.push_back({name, number});
      return true;
    }
    if (!value.type().is(ndarray_) ||
        !nb::object(value.attr("dtype")).is(float64_))
      return false;
    values_.push_back({name, 0, true});
    arrays_.push_back(View::OnHost(value, Dtype::kF64).array);
    // Such an array counts as a number, with a number's messages and result.
    return !arrays_.back().dimensions.empty();
  }

  bool ReadExtent(nb::handle extent) {
    return PyLong_CheckExact(extent.ptr()) &&
           nb::try_cast(extent, dimensions_.emplace_back()) &&
           dimensions_.back() >= 0;
  }

  bool ReadSize(nb::handle size) {
    sized_ = !size.is_none() || !arrays_.empty();
    if (PyTuple_CheckExact(size.ptr())) {
      for (const nb::handle extent : size) {
        if (!ReadExtent(extent)) return false;
      }
      return true;
    }
    if (!size.is_none()) return ReadExtent(size);
    // The fill refuses any other array that does not broadcast to these.
    if (!arrays_.empty()) dimensions_ = arrays_.front().dimensions;
    return true;
  }

  nb::object Draw(Rng& rng) {
    const absl::StatusOr<Operands> operands = Bind(info_->number, values_);
    if (!operands.ok()) return nb::none();
    const bool counts = info_->kind == Kind::kCounts;
    if (!sized_) {
      if (!cpu::HasLoneSamples(info_->number)) return nb::none();
      const double x = Unwrap(NextOf(rng, info_->number, *operands, false));
      return counts ? nb::steal(PyLong_FromDouble(x)) : nb::float_(x);
    }

    Distribution distribution = {info_->name};
    distribution.arguments.reserve(values_.size());
    auto array = arrays_.begin();
    for (const NamedValue& value : values_) {
      std::string name(value.name);
      distribution.arguments.push_back(
          value.is_array ? Argument(std::move(name), std::move(*array++))
                         : Argument(std::move(name), value.scalar));
    }
    const absl::StatusOr<uint64_t> count = CountOf(dimensions_);
    if (!count.ok() || *count > kIndexLimit) return nb::none();
    const nb::handle dtype = counts ? int64_ : float64_;
    nb::object result = dimensions_.size() == 1 ? empty_(dimensions_[0], dtype)
                                                : empty_(dimensions_, dtype);
    const Output out = View::OnHost(result, info_->default_dtype()).AsOutput();
    // To win the lock back from a busy thread takes longer than a small fill.
    const absl::Status status =
        *count <= 8192 ? rng.Fill(distribution, out)
                       : UntilSignal([&](Progress progress) {
                           return rng.Fill(distribution, out,
                                           {.progress = std::move(progress)});
                         });
    if (absl::IsInvalidArgument(status)) return nb::none();
    Raise(status);
    return result;
  }

  // They are never released, since a generator may outlive NumPy's module.
  static inline nb::handle empty_, ndarray_, float64_, int64_;

  const DistributionInfo* info_ = nullptr;
  absl::InlinedVector<NamedValue, kMostOperands> values_;
  absl::InlinedVector<Array, kMostOperands> arrays_;
  std::vector<int64_t> dimensions_;
  bool sized_ = false;
};

const uint64_t* WordOf(const View* view) {
  return view == nullptr ? nullptr
                         : static_cast<const uint64_t*>(view->array.data);
}

// With no generator, the request is of a function.
void FillView(Rng* rng, const CallRequest& request, const View& view,
              const QueueTuple& queue, std::optional<bool> checked,
              const View* seed, const View* offset) {
  const Output out = view.AsOutput();
  const DeviceQueue on = QueueOf(queue);
  Raise(UntilSignal([&](Progress progress) {
    const FillOptions options = {.queue = on,
                                 .log = request.samples.log,
                                 .checked = checked,
                                 .device_seed = WordOf(seed),
                                 .device_offset = WordOf(offset),
                                 .progress = std::move(progress),
                                 .floor = request.floor,
                                 .trust_addresses = view.trusted};
    return rng == nullptr ? Evaluate(request.distribution, out, options)
                          : rng->Fill(request.distribution, out, options);
  }));
}

auto TupleOf(const Position& at) {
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
  QuickDraw::Import();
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
      .def("position", [](const Rng& rng) { return TupleOf(rng.position()); })
      .def("take", Take)
      .def("spawn",
           [](Rng& rng, uint64_t count) { return Unwrap(rng.Spawn(count)); })
      .def("quick", QuickDraw::Run);
  module.def("fill", FillView, or_none, any, any, any, or_none, or_none,
             or_none);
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
    return TupleOf(Unwrap(Position::Parse(text)));
  });
}

}  // namespace gammad::python
