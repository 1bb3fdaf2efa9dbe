// gammad._core: the C++ client, with Python's errors, lock and signals.
// _core.pyi has its types.

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <stdexcept>

#include "client/distribution.h"
#include "client/generator.h"
#include "client/resolve.h"
#include "kernels/gamma_spec.h"
#include "stats/audit.h"

namespace gammad::python {
namespace {

namespace nb = nanobind;

struct ServiceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct DataLossError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  const std::string message(result.status().message());
  if (absl::IsInvalidArgument(result.status()))
    throw std::invalid_argument(message);
  if (absl::IsDataLoss(result.status())) throw DataLossError(message);
  throw ServiceError(message);
}

// At its exit, Python ends a daemon thread that asks for the lock by unwinding
// it, which nanobind's own guard turns into an abort.
class ReleasedLock {
 public:
  ~ReleasedLock() {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* const state_ = PyEval_SaveThread();
};

template <typename Function>
auto Unlocked(Function function) {
  const ReleasedLock released;
  return function();
}

// Only Python's own thread can see a signal, so another one does the waiting.
template <typename Function>
auto Interruptibly(Cancellation& cancellation, Function function) {
  auto result = std::async(std::launch::async, function);
  while (Unlocked([&] {
           return result.wait_for(std::chrono::milliseconds(50));
         }) != std::future_status::ready) {
    if (PyErr_CheckSignals() == 0) continue;
    cancellation.Cancel();
    Unlocked([&] { result.wait(); });
    throw nb::python_error();
  }
  return Unwrap(result.get());
}

template <typename Function>
auto Call(const Client& client, Function function) {
  const auto cancellation = std::make_shared<Cancellation>();
  return Interruptibly(*cancellation,
                       [&] { return function(client.With(cancellation)); });
}

using Array =
    nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Arrays = std::map<std::string, Array>;

// Everything about a call but its arrays.
struct ScalarRequest {
  Sampler On(const Client& client, const Arrays& arrays = {}) const {
    Distribution whole = distribution;
    for (const auto& [name, array] : arrays)
      whole.arguments.push_back(
          {.name = name, .values = ColumnOf({array.data(), array.size()})});
    return {client, std::move(whole)};
  }

  // For the exact distribution, which is known for gamma alone.
  Spec GammaSpec() const {
    return ToSpec(Unwrap(ResolveWork(distribution, samples)));
  }

  Distribution distribution;
  Samples samples;
};

uint64_t Fill(
    const Client& client, const ScalarRequest& request,
    const nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>& out,
    const Arrays& arrays) {
  const Samples& samples = request.samples;
  if (out.size() != samples.count * SizeOf(samples.dtype))
    throw std::invalid_argument("out has the wrong size");
  const auto fill = [&](const Client& with) {
    return request.On(with, arrays).FillBytes(samples, out.data());
  };
  return (IsQuickerInProcess(samples)
              ? Unwrap(Unlocked([&] { return fill(client); }))
              : Call(client, fill))
      .seed;
}

// A CUDA context is current on one thread only, so such a reader stays on
// Python's.
class Reader {
 public:
  Reader(const Client& client, const ScalarRequest& request, uint64_t batch,
         const std::optional<std::string>& cuda_uuid, Arrays arrays)
      : arrays_(std::move(arrays)), on_device_(cuda_uuid.has_value()) {
    SampleOptions options = {.batch = batch};
    if (cuda_uuid) options.device = DeviceTarget{*cuda_uuid};
    reader_ = Wait([&] {
      return request.On(client.With(cancellation_), arrays_)
          .Sample(request.samples, options);
    });
  }

  uint64_t seed() const { return reader_->spec().seed; }

  // An address that is valid until the next call, and a count, which is 0 at
  // the end.
  std::tuple<uintptr_t, uint64_t> Next() {
    const Batch batch =
        Wait([this] { return reader_->Next(); }).value_or(Batch());
    return {reinterpret_cast<uintptr_t>(batch.data.data()), batch.count};
  }

 private:
  template <typename Function>
  typename std::invoke_result_t<Function>::value_type Wait(Function function) {
    return on_device_ ? Unwrap(Unlocked(function))
                      : Interruptibly(*cancellation_, function);
  }

  const Arrays arrays_;
  const bool on_device_;
  const std::shared_ptr<Cancellation> cancellation_ =
      std::make_shared<Cancellation>();
  std::unique_ptr<BatchReader> reader_;
};

Client Connect(const std::string& server, double retry_for,
               const std::string& ca, const std::string& cert,
               const std::string& key, const std::string& token_file,
               bool use_proxy, bool fallback, int max_nodes) {
  const auto cancellation = std::make_shared<Cancellation>();
  const ClientOptions options = {server,    absl::Seconds(retry_for),
                                 ca,        cert,
                                 key,       token_file,
                                 use_proxy, fallback,
                                 max_nodes};
  return Interruptibly(*cancellation,
                       [&] { return Client::Connect(options, cancellation); })
      .With(nullptr);
}

auto MomentsOf(const Client& client, const ScalarRequest& request) {
  const MomentsResult result = Call(client, [&](const Client& with) {
    return request.On(with).Moments(request.samples);
  });
  const Moments& m = result.moments;
  return std::tuple(m.count, result.spec.seed, m.mean, m.variance, m.skewness,
                    m.excess_kurtosis, m.min, m.max, m.zeros, m.infinities,
                    result.devices);
}

auto HistogramOf(const Client& client, const ScalarRequest& request,
                 const std::vector<double>& edges) {
  HistogramResult result = Call(client, [&](const Client& with) {
    return request.On(with).Histogram(request.samples, edges);
  });
  result.counts.insert(result.counts.begin(), result.below);
  result.counts.push_back(result.above);
  return std::tuple(
      result.spec.seed, result.spec.scale, result.counts,
      Unlocked([&] { return ExpectedShares(result.spec, edges); }),
      result.devices);
}

auto DevicesOf(const Client& client) {
  std::vector<std::tuple<std::string, std::string, std::string, bool,
                         std::string, std::string, double>>
      rows;
  for (const DeviceReport& d : Call(client, [](const Client& with) {
                                 return with.ListDevices();
                               }).devices) {
    rows.emplace_back(d.id, d.backend, d.name, d.healthy, d.reason, d.uuid,
                      d.load);
  }
  return rows;
}

// Python sees a MemoryError with this message.
struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(absl::string_view text) : message(text) {}
  const char* what() const noexcept override { return message.c_str(); }

  std::string message;
};

auto AuditOf(const Array& values, double shape, std::optional<double> scale,
             std::optional<double> rate, size_t dtype) {
  const Request request = {
      .shape = shape, .scale = scale, .rate = rate, .dtype = kDtypes.at(dtype)};
  Cancellation cancellation;
  const stats::AuditReport report = Interruptibly(cancellation, [&] {
    auto result =
        stats::Audit({values.data(), values.size()}, request, &cancellation);
    if (absl::IsResourceExhausted(result.status()))
      throw OutOfMemory(result.status().message());
    return result;
  });
  std::vector<std::tuple<std::string, std::string>> findings;
  findings.reserve(report.findings.size());
  for (const auto& [cause, message] : report.findings)
    findings.emplace_back(cause, message);
  std::vector<std::tuple<std::string, bool, double, std::string>> rows;
  rows.reserve(report.checks.size());
  for (const stats::Check& check : report.checks)
    rows.emplace_back(check.name, check.passed, check.p_value, check.detail);
  std::optional<std::tuple<double, double>> fit;
  if (report.fit) fit = {report.fit->shape, report.fit->scale};
  return std::tuple(NameOf(report.verdict), findings, rows, report.distinct,
                    report.period, fit, Unwrap(Resolve(request)).scale,
                    report.quantiles, report.saved_with);
}

// The middle of each of `count` equal shares of the exact distribution.
std::vector<double> Quantiles(double shape, double scale, bool log, int count) {
  const Spec spec =
      Unwrap(Resolve({.shape = shape, .scale = scale, .log = log}));
  std::vector<double> quantiles(count);
  for (int i = 0; i < count; ++i)
    quantiles[i] = TailEdge(spec, Tail::kLower, (i + 0.5) / count);
  return quantiles;
}

void Define(nb::module_& module) {
  // A client may well live until the interpreter ends.
  nb::set_leak_warnings(false);
  const nb::exception<ServiceError> service_error(module, "ServiceError",
                                                  PyExc_RuntimeError);
  const nb::exception<DataLossError> data_loss_error(module, "DataLossError",
                                                     service_error);
  module.attr("version") = GAMMAD_VERSION;
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();

  nb::class_<ScalarRequest>(module, "Request")
      .def(
          "__init__",
          [](ScalarRequest* self, std::string name,
             const std::vector<std::tuple<std::string, double>>& scalars,
             uint64_t count, std::optional<uint64_t> seed, uint64_t stream,
             uint64_t offset, size_t dtype, bool log,
             std::vector<std::string> devices) {
            Distribution distribution = {std::move(name)};
            for (const auto& [parameter, value] : scalars)
              distribution.arguments.push_back({parameter, value});
            new (self)
                ScalarRequest{std::move(distribution),
                              {count, seed, stream, offset, kDtypes.at(dtype),
                               log, kAlgorithmVersion, std::move(devices)}};
          },
          any, any, any, or_none, any, any, any, any, any);
  nb::class_<Client>(module, "Client")
      .def("fill", Fill, any, nb::arg().noconvert(), any)
      .def("moments", MomentsOf)
      .def("histogram", HistogramOf)
      .def("fell_back_from", &Client::FellBackFrom)
      .def("devices", DevicesOf);
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<const Client&, const ScalarRequest&, uint64_t,
                    const std::optional<std::string>&, Arrays>(),
           any, any, any, or_none, any)
      .def("seed", &Reader::seed)
      .def("next", &Reader::Next);

  module.def("audit", AuditOf, any, any, or_none, or_none, any);
  module.def("quantiles", Quantiles);
  module.def("connect", Connect);
  module.def("draw_seed", DrawSeed);
  module.def("default_edges", [](const ScalarRequest& request, int bins) {
    const Spec spec = request.GammaSpec();
    return Unlocked([&] { return EqualProbabilityEdges(spec, bins); });
  });
  module.def("format_position",
             [](uint64_t seed, uint64_t stream, uint64_t offset) {
               return Position{seed, stream, offset}.ToString();
             });
  module.def("parse_position", [](const std::string& text) {
    const Position position = Unwrap(Position::Parse(text));
    return std::tuple(position.seed, position.stream, position.offset);
  });
}

}  // namespace
}  // namespace gammad::python

// NOLINTNEXTLINE(bugprone-reserved-identifier,performance-unnecessary-value-param):
// the macro's own.
NB_MODULE(_core, module) { gammad::python::Define(module); }
