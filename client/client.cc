#include "gammad/client.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/daemons/connect.h"
#include "client/daemons/daemons.h"
#include "client/daemons/retry.h"
#include "common/text.h"
#include "gammad/sampler.h"

namespace gammad {
namespace {

// The two halves of a Request.
absl::StatusOr<Distribution> GammaOf(const Request& request,
                                     const Parameters& arrays = {}) {
  if (arrays.shapes && request.shape != Request().shape)
    return absl::InvalidArgumentError(
        absl::StrCat("shape is ", Shortest(request.shape),
                     "; leave it out when shapes are given"));
  Distribution gamma = {"gamma",
                        {arrays.shapes ? Argument("shape", arrays.shapes)
                                       : Argument("shape", request.shape)}};
  if (request.scale) gamma.arguments.emplace_back("scale", *request.scale);
  if (request.rate) gamma.arguments.emplace_back("rate", *request.rate);
  if (arrays.scales) gamma.arguments.emplace_back("scale", arrays.scales);
  if (arrays.rates) gamma.arguments.emplace_back("rate", arrays.rates);
  return gamma;
}

Samples SamplesOf(const Request& request) {
  return {request.count, request.seed, request.stream,    request.offset,
          request.dtype, request.log,  request.algorithm, request.devices};
}

}  // namespace

absl::StatusOr<Client> Client::Connect(
    const ClientOptions& options, std::shared_ptr<Cancellation> cancellation) {
  Client client;
  GAMMAD_ASSIGN_OR_RETURN(client.daemons_,
                          ConnectToDaemons(options, cancellation));
  client.cancellation_ = std::move(cancellation);
  return client;
}

std::string Client::FellBackFrom() const { return daemons_->FellBackFrom(); }

Client Client::With(std::shared_ptr<Cancellation> cancellation) const {
  Client copy = *this;
  copy.cancellation_ = std::move(cancellation);
  return copy;
}

absl::StatusOr<NodeReport> Client::ListDevices() const {
  Retry retry(daemons_->options(), cancellation_);
  absl::StatusOr<v1::ListDevicesResponse> node;
  while (!(node = daemons_->Greet(cancellation_)).ok()) {
    GAMMAD_RETURN_IF_ERROR(daemons_->MayFallBack(node.status())
                               ? daemons_->Explain(node.status())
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
                              device.load(), device.driver()});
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
  GAMMAD_ASSIGN_OR_RETURN(Distribution gamma, GammaOf(request));
  return Sampler(*this, std::move(gamma))
      .Histogram(SamplesOf(request), std::move(edges), progress);
}

}  // namespace gammad
