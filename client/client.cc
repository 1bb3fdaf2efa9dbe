#include "client/client.h"

#include <utility>

#include "client/distribution.h"
#include "client/first_contact.h"
#include "client/nodes.h"
#include "client/resolve.h"
#include "client/retry.h"

namespace gammad {

absl::StatusOr<Client> Client::Connect(
    const ClientOptions& options, std::shared_ptr<Cancellation> cancellation) {
  Client client;
  GAMMAD_ASSIGN_OR_RETURN(client.nodes_,
                          MakeFirstContact(options, cancellation));
  client.cancellation_ = std::move(cancellation);
  return client;
}

std::string Client::FellBackFrom() const { return nodes_->FellBackFrom(); }

Client Client::With(std::shared_ptr<Cancellation> cancellation) const {
  Client copy = *this;
  copy.cancellation_ = std::move(cancellation);
  return copy;
}

absl::StatusOr<NodeReport> Client::ListDevices() const {
  Retry retry(nodes_->options(), cancellation_);
  absl::StatusOr<v1::ListDevicesResponse> node;
  while (!(node = nodes_->Greet(cancellation_)).ok()) {
    GAMMAD_RETURN_IF_ERROR(nodes_->MayFallBack(node.status())
                               ? nodes_->Explain(node.status())
                               : retry.Pause(node.status()));
  }
  NodeReport report = {{},
                       node->degraded(),
                       node->version(),
                       node->memory_used(),
                       node->memory_budget(),
                       node->serving()};
  for (const v1::Device& device : node->devices()) {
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
  SampleOptions others = options;
  GAMMAD_ASSIGN_OR_RETURN(
      Distribution gamma,
      GammaOf(request, std::exchange(others.parameters, {})));
  return Sampler(*this, std::move(gamma)).Sample(SamplesOf(request), others);
}

bool Client::FillsInProcess(const Request& request) {
  return IsQuickerInProcess(SamplesOf(request));
}

absl::StatusOr<Spec> Client::FillBytes(const Request& request, void* out,
                                       const Parameters& parameters) const {
  GAMMAD_ASSIGN_OR_RETURN(Distribution gamma, GammaOf(request, parameters));
  return Sampler(*this, std::move(gamma)).FillBytes(SamplesOf(request), out);
}

absl::StatusOr<MomentsResult> Client::Moments(const Request& request,
                                              const Progress& progress) const {
  GAMMAD_ASSIGN_OR_RETURN(Distribution gamma, GammaOf(request));
  return Sampler(*this, std::move(gamma)).Moments(SamplesOf(request), progress);
}

absl::StatusOr<HistogramResult> Client::Histogram(
    const Request& request, std::vector<double> edges,
    const Progress& progress) const {
  if (edges.empty()) {
    GAMMAD_ASSIGN_OR_RETURN(const Spec spec, Resolve(request));
    edges = EqualProbabilityEdges(spec, kDefaultBins);
  }
  GAMMAD_ASSIGN_OR_RETURN(Distribution gamma, GammaOf(request));
  return Sampler(*this, std::move(gamma))
      .Histogram(SamplesOf(request), std::move(edges), progress);
}

}  // namespace gammad
