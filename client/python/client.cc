// The C++ client of a daemon.

#include "client/python/binding.h"
#include "client/resolve.h"

namespace gammad::python {
namespace {

template <typename Function>
auto Call(const Client& client, Function function,
          const Reporter& reporter = {}) {
  const auto cancellation = std::make_shared<Cancellation>();
  return Interruptibly(
      *cancellation, [&] { return function(client.With(cancellation)); },
      reporter);
}

uint64_t FillFromClient(const Client& client, const CallRequest& request,
                        const View& view) {
  const Samples& samples = request.samples;
  const Output out = view.AsOutput();
  const Work work = Unwrap(ResolveWork(request.distribution, samples));
  if (out.dtype != work.dtype ||
      Unwrap(CountOf(out.dimensions)) != work.count * work.values())
    throw std::invalid_argument("out has the wrong size");
  const Sampler sampler(client, request.distribution);
  if (sampler.FillsInProcess(samples)) {
    return Unwrap(UntilSignal([&](const Progress& progress) {
             return sampler.FillBytes(samples, out.data, progress);
           }))
        .seed;
  }
  return Call(client,
              [&](const Client& with) {
                return Sampler(with, request.distribution)
                    .FillBytes(samples, out.data);
              })
      .seed;
}

// A CUDA context is current on one thread only, so such a reader stays on
// Python's.
class Reader {
 public:
  Reader(const Client& client, const CallRequest& request, uint64_t batch,
         const std::optional<std::string>& cuda_uuid)
      : views_(request.views), on_device_(cuda_uuid.has_value()) {
    SampleOptions options = {.batch = batch};
    if (cuda_uuid) options.device = DeviceTarget{*cuda_uuid};
    reader_ = Wait([&] {
      return Sampler(client.With(cancellation_), request.distribution)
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

  const std::vector<View> views_;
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

nb::object MomentsFromClient(const Client& client, const CallRequest& request) {
  return ToPython(Call(client, [&](const Client& with) {
    return Sampler(with, request.distribution).Moments(request.samples);
  }));
}

nb::object HistogramFromClient(const Client& client, const CallRequest& request,
                               const std::vector<double>& edges) {
  return ToPython(Call(client,
                       [&](const Client& with) {
                         return Sampler(with, request.distribution)
                             .Histogram(request.samples, edges);
                       }),
                  request);
}

nb::object QuantilesFromClient(const Client& client, const CallRequest& request,
                               const std::vector<double>& probabilities,
                               nb::handle progress) {
  Reporter reporter(progress, request.samples.count);
  const auto find = [&](const Client& with) {
    return Sampler(with, request.distribution)
        .Quantiles(request.samples, probabilities, [&](uint64_t done) {
          reporter.Note(done);
          return true;
        });
  };
  return ToPython(Call(client, find, reporter));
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

}  // namespace

void DefineClient(nb::module_& module) {
  nb::class_<Client>(module, "Client")
      .def("fill", FillFromClient)
      .def("moments", MomentsFromClient)
      .def("histogram", HistogramFromClient)
      .def("quantiles", QuantilesFromClient, nb::arg(), nb::arg(),
           nb::arg().none())
      .def("fell_back_from", &Client::FellBackFrom)
      .def("devices", DevicesOf);
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<const Client&, const CallRequest&, uint64_t,
                    const std::optional<std::string>&>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("seed", &Reader::seed)
      .def("next", &Reader::Next);
  module.def("connect", Connect);
}

}  // namespace gammad::python
