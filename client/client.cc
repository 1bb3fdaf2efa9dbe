#include "client/client.h"

#include <algorithm>

#include "client/distribution.h"
#include "client/first_contact.h"
#include "client/nodes.h"
#include "client/retry.h"
#include "client/summaries.h"
#include "client/transport/reader.h"
#include "kernels/binning.h"

namespace gammad {
namespace {

// About as long to make as an empty call takes.
constexpr uint64_t kMostInProcess = 1 << 16;

absl::StatusOr<PendingWork> PendingFor(const Request& request,
                                       const SampleOptions& options) {
  const Parameters& columns = options.parameters;
  if ((columns.scales && columns.rates) ||
      ((columns.scales || columns.rates) && (request.scale || request.rate))) {
    return absl::InvalidArgumentError(
        "give only one of scale, rate, scales and rates");
  }
  GAMMAD_ASSIGN_OR_RETURN(const Spec spec, Resolve(request));
  return PendingWork{spec, spec.offset, request.devices, options};
}

}  // namespace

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
  GAMMAD_ASSIGN_OR_RETURN(PendingWork pending, PendingFor(request, options));
  return OpenReader(nodes_, cancellation_, std::move(pending));
}

bool Client::FillsInProcess(const Request& request) {
  return request.count <= kMostInProcess && request.devices.empty();
}

absl::StatusOr<Spec> Client::FillBytes(const Request& request, void* out,
                                       const Parameters& parameters) const {
  GAMMAD_ASSIGN_OR_RETURN(const PendingWork pending,
                          PendingFor(request, {.parameters = parameters}));
  if (FillsInProcess(request)) {
    GAMMAD_RETURN_IF_ERROR(FillHere(pending, out));
    return pending.spec;
  }
  GAMMAD_ASSIGN_OR_RETURN(const auto reader,
                          OpenReader(nodes_, cancellation_, pending));
  for (auto* next = static_cast<std::byte*>(out);;) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
    if (!batch) return pending.spec;
    next = std::ranges::copy(batch->data, next).out;
  }
}

absl::StatusOr<MomentsResult> Client::Moments(const Request& request,
                                              const Progress& progress) const {
  MomentsResult result;
  GAMMAD_ASSIGN_OR_RETURN(result.spec, Resolve(request));
  GAMMAD_RETURN_IF_ERROR(
      Summarize({nodes_, cancellation_, request.devices, progress}, result));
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
  GAMMAD_RETURN_IF_ERROR(
      Summarize({nodes_, cancellation_, request.devices, progress}, result));
  return result;
}

}  // namespace gammad
