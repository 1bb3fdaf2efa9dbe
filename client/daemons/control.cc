#include "client/daemons/control.h"

#include <limits>

#include "absl/time/clock.h"
#include "client/daemons/connect.h"
#include "client/daemons/daemons.h"

namespace gammad {
namespace {

// Calls take(daemon, response) for each daemon that answers. Gives the first
// failure, where NOT_FOUND counts only if there is no other.
template <typename Request, typename Response, typename Take>
absl::Status AskEveryDaemon(
    ClientOptions options,
    grpc::Status (v1::Control::Stub::*method)(grpc::ClientContext*,
                                              const Request&, Response*),
    const Request& request, Take take) {
  options.max_nodes = std::numeric_limits<int>::max();
  GAMMAD_ASSIGN_OR_RETURN(const auto daemons,
                          ConnectToDaemons(options, nullptr));
  GAMMAD_ASSIGN_OR_RETURN(std::vector<Connection> connections,
                          daemons->Connections(nullptr));
  std::ranges::sort(connections, {}, [](const Connection& connection) {
    return connection.address().ToString();
  });
  absl::Status failure;
  for (const Connection& connection : connections) {
    const std::string daemon = connection.address().ToString();
    const auto context = connection.NewContext();
    context->set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(10)));
    Response response;
    const absl::Status status =
        FromGrpc((connection.channel->control().*method)(context.get(), request,
                                                         &response));
    if (status.ok()) {
      take(daemon, response);
    } else if (absl::IsNotFound(status) || absl::IsInvalidArgument(status)) {
      failure.Update(status);
    } else if (failure.ok() || absl::IsNotFound(failure)) {
      failure = {status.code(),
                 absl::StrCat(daemon, ": ",
                              absl::IsUnimplemented(status)
                                  ? "the daemon is too old for this command"
                                  : status.message())};
    }
  }
  return failure;
}

}  // namespace

Listing<RequestReport> ListCalls(const ClientOptions& options) {
  Listing<RequestReport> list;
  list.status = AskEveryDaemon(
      options, &v1::Control::Stub::ListCalls, v1::ListCallsRequest(),
      [&list](const std::string& daemon, const v1::ListCallsResponse& reply) {
        ++list.daemons;
        list.omitted += reply.omitted();
        for (const v1::RunningRequest& one : reply.requests()) {
          list.rows.push_back({daemon, one.id(), one.tenant(), one.job(),
                               one.work(), one.count(), one.done(),
                               one.device_seconds(), one.seconds()});
        }
      });
  return list;
}

Listing<TenantReport> ListUsage(const ClientOptions& options) {
  Listing<TenantReport> list;
  list.status = AskEveryDaemon(
      options, &v1::Control::Stub::ListUsage, v1::ListUsageRequest(),
      [&list](const std::string& daemon, const v1::ListUsageResponse& reply) {
        ++list.daemons;
        for (const v1::TenantUsage& one : reply.tenants()) {
          list.rows.push_back({daemon, one.tenant(), one.running_calls(),
                               one.memory_bytes(), one.calls(), one.samples(),
                               one.bytes(), one.device_seconds(),
                               one.queue_seconds()});
        }
      });
  return list;
}

absl::Status CancelCall(const ClientOptions& options, const std::string& id) {
  v1::CancelRequest request;
  request.set_id(Escaped(id));  // Protobuf takes only UTF-8.
  bool found = false;
  const absl::Status status =
      AskEveryDaemon(options, &v1::Control::Stub::Cancel, request,
                     [&found](const auto&...) { found = true; });
  return found ? absl::OkStatus() : status;
}

}  // namespace gammad
