#include "client/client.h"

#include <utility>

#include "client/connection.h"
#include "client/grpc_reader.h"
#include "client/pieces.h"

namespace gammad {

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
  NodeReport report = {{}, response.degraded(), response.version()};
  for (const v1::Device& device : response.devices()) {
    report.devices.push_back({device.id(), device.backend(), device.name(),
                              device.state() == v1::DEVICE_STATE_HEALTHY,
                              device.reason(), device.conversions(),
                              device.uuid(), device.pci_address()});
  }
  return report;
}

absl::StatusOr<std::unique_ptr<BatchReader>> Client::Sample(
    const Request& request, const SampleOptions& options) const {
  GAMMAD_ASSIGN_OR_RETURN(const Spec spec, Resolve(request));
  return NewGrpcReader(connection_, spec, request.devices, options.batch);
}

absl::StatusOr<MomentsResult> Client::Moments(const Request& request,
                                              const Progress& progress) const {
  MomentsResult result;
  GAMMAD_ASSIGN_OR_RETURN(result.spec, Resolve(request));
  GAMMAD_RETURN_IF_ERROR(
      InPieces(result.spec, progress, [&](const Spec& piece) {
        v1::MomentsRequest message;
        *message.mutable_spec() = ToProto(piece, request.devices);
        v1::MomentsResponse response;
        GAMMAD_RETURN_IF_ERROR(
            connection_->Call(&v1::Sampler::Stub::Moments, message, response));
        for (const v1::MomentsNode& node : response.state()) {
          GAMMAD_RETURN_IF_ERROR(result.state.Append(FromProto(node)));
        }
        result.devices.insert(response.devices().begin(),
                              response.devices().end());
        return absl::OkStatus();
      }));
  result.moments = MomentsOf(result.state.Root());
  return result;
}

}  // namespace gammad
