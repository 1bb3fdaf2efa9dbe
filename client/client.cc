#include "client/client.h"

#include "client/connection.h"
#include "client/distribution.h"
#include "client/pieces.h"
#include "client/transport/reader.h"
#include "kernels/binning.h"

namespace gammad {
namespace {

// Asks for each piece with `message`, and has `add` take its response.
template <typename Message, typename Response, typename Result, typename Add>
absl::Status Summarize(const Connection& connection,
                       grpc::Status (v1::Sampler::Stub::*method)(
                           grpc::ClientContext*, const Message&, Response*),
                       Message message, const Request& request,
                       const Progress& progress, Result& result, Add add) {
  const Stopwatch age;
  return InPieces(result.spec, progress, [&](const Spec& piece) {
    *message.mutable_spec() = ToProto(piece, request.devices);
    message.mutable_spec()->set_resumed(piece.offset != result.spec.offset);
    Response response;
    GAMMAD_RETURN_IF_ERROR(connection.Call(method, message, response));
    GAMMAD_RETURN_IF_ERROR(connection.CheckMakers(result.devices, age));
    result.devices.insert(response.devices().begin(), response.devices().end());
    return add(response);
  });
}

}  // namespace

Client::Client(std::shared_ptr<const Connection> connection)
    : connection_(std::move(connection)) {}

absl::StatusOr<Client> Client::Connect(const ClientOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(auto connection, Connection::Open(options));
  return Client(std::move(connection));
}

absl::StatusOr<NodeReport> Client::ListDevices() const {
  v1::ListDevicesResponse response;
  GAMMAD_RETURN_IF_ERROR(connection_->Call(&v1::Sampler::Stub::ListDevices,
                                           v1::ListDevicesRequest(), response));
  NodeReport report = {{},
                       response.degraded(),
                       response.version(),
                       response.memory_used(),
                       response.memory_budget()};
  for (const v1::Device& device : response.devices()) {
    report.devices.push_back({device.id(), device.backend(), device.name(),
                              device.state() == v1::DEVICE_STATE_HEALTHY,
                              device.reason(), device.conversions(),
                              device.uuid(), device.pci_address(),
                              device.load()});
  }
  return report;
}

absl::StatusOr<std::unique_ptr<BatchReader>> Client::Sample(
    const Request& request, const SampleOptions& options) const {
  const Parameters& columns = options.parameters;
  if ((columns.scales && columns.rates) ||
      ((columns.scales || columns.rates) && (request.scale || request.rate))) {
    return absl::InvalidArgumentError(
        "give only one of scale, rate, scales and rates");
  }
  GAMMAD_ASSIGN_OR_RETURN(const Spec spec, Resolve(request));
  return OpenReader(connection_, {spec, spec.offset, request.devices, options});
}

absl::StatusOr<MomentsResult> Client::Moments(const Request& request,
                                              const Progress& progress) const {
  MomentsResult result;
  GAMMAD_ASSIGN_OR_RETURN(result.spec, Resolve(request));
  GAMMAD_RETURN_IF_ERROR(Summarize(
      *connection_, &v1::Sampler::Stub::Moments, v1::MomentsRequest(), request,
      progress, result, [&result](const v1::MomentsResponse& response) {
        for (const v1::MomentsNode& node : response.state())
          GAMMAD_RETURN_IF_ERROR(result.state.Append(FromProto(node)));
        return absl::OkStatus();
      }));
  result.moments = MomentsOf(result.state.Root());
  return result;
}

absl::StatusOr<HistogramResult> Client::Histogram(
    const Request& request, std::vector<double> edges,
    const Progress& progress) const {
  HistogramResult result;
  GAMMAD_ASSIGN_OR_RETURN(result.spec, Resolve(request));
  result.edges = edges.empty()
                     ? EqualProbabilityEdges(result.spec, kDefaultBins)
                     : std::move(edges);
  GAMMAD_RETURN_IF_ERROR(ValidateEdges(result.edges));
  result.counts.resize(result.edges.size() - 1);
  v1::HistogramRequest message;
  message.mutable_edges()->Add(result.edges.begin(), result.edges.end());
  GAMMAD_RETURN_IF_ERROR(Summarize(
      *connection_, &v1::Sampler::Stub::Histogram, message, request, progress,
      result, [&result](const v1::HistogramResponse& response) {
        if (std::ssize(result.counts) != response.counts_size())
          return absl::DataLossError("the daemon sent a wrong number of bins");
        std::ranges::transform(result.counts, response.counts(),
                               result.counts.begin(), std::plus());
        result.below += response.below();
        result.above += response.above();
        return absl::OkStatus();
      }));
  return result;
}

}  // namespace gammad
