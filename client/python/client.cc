// The C++ client of a daemon.

#include "client/daemons/calls.h"
#include "client/python/request.h"

namespace gammad::python {
namespace {

// A CUDA context is current on one thread only, so such a reader stays on
// Python's.
class Reader {
 public:
  Reader(const Client& client, CallRequest request, uint64_t batch,
         const std::optional<std::string>& cuda_uuid)
      : request_(std::move(request)), on_device_(cuda_uuid.has_value()) {
    Raise(ShareEqualRows(request_.strided));
    SampleOptions options = {.batch = batch};
    if (cuda_uuid) options.device = DeviceTarget{*cuda_uuid};
    reader_ = Wait([&] {
      return DaemonCalls(client.With(cancellation_), request_.devices)
          .Read({request_.strided}, options);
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

  CallRequest request_;  // It keeps the arrays.
  const bool on_device_;
  const std::shared_ptr<Cancellation> cancellation_ =
      std::make_shared<Cancellation>();
  std::unique_ptr<BatchReader> reader_;
};

Client Connect(const std::string& server, double retry_for,
               const std::string& ca, const std::string& cert,
               const std::string& key, const std::string& token_file,
               bool use_proxy, bool fallback, std::optional<int> max_nodes) {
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
  nb::class_<Client>(module, "Client").def("devices", DevicesOf);
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<const Client&, const CallRequest&, uint64_t,
                    const std::optional<std::string>&>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("seed", &Reader::seed)
      .def("next", &Reader::Next);
  const auto any = nb::arg();
  module.def("connect", Connect, any, any, any, any, any, any, any, any,
             nb::arg().none());
}

}  // namespace gammad::python
