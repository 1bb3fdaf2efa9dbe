#include "client/connection.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"

namespace gammad {
namespace {

absl::StatusOr<std::vector<Address>> Addresses(std::string list) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only reads.
  const char* variable = std::getenv("GAMMAD_SERVER");
  if (list.empty() && variable != nullptr) list = variable;
  std::vector<Address> addresses;
  for (const absl::string_view text :
       absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    GAMMAD_ASSIGN_OR_RETURN(addresses.emplace_back(), Address::Parse(text));
  }
  if (addresses.empty()) addresses.push_back(Address::Default());
  return addresses;
}

absl::Status Greet(const Connection& connection) {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(10)));
  v1::ListDevicesResponse response;
  return FromGrpc(connection.stub().ListDevices(&context, {}, &response));
}

}  // namespace

Connection::Connection(const Address& address, absl::Duration retry_for)
    : retry_for_(retry_for) {
  KeepGrpcAlive();
  grpc::ChannelArguments arguments;
  // HPC sites set http_proxy, and gRPC would obey it even for loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A shared connection would bring another channel's back-off with it.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  stub_ = v1::Sampler::NewStub(grpc::CreateCustomChannel(
      address.ToGrpcTarget(), grpc::InsecureChannelCredentials(), arguments));
}

absl::StatusOr<std::shared_ptr<const Connection>> Connection::Open(
    const ClientOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const auto addresses, Addresses(options.server));
  absl::Status last;
  for (const Address& address : addresses) {
    GAMMAD_RETURN_IF_ERROR(address.CheckPrivate());
    auto connection =
        std::make_shared<const Connection>(address, options.retry_for);
    last = Greet(*connection);
    if (last.ok()) return connection;
  }
  const Address& first = addresses.front();
  return absl::UnavailableError(absl::StrCat(
      "no daemon answers at ", ToString(addresses), ". Start one with `gammad",
      first == Address::Default() ? "" : " --listen " + first.ToString(),
      "`, or name another with --server or GAMMAD_SERVER. (", last.message(),
      ")"));
}

v1::Spec ToProto(const Spec& spec, const std::vector<std::string>& devices) {
  v1::Spec message = ToProto(spec);
  message.mutable_devices()->Add(devices.begin(), devices.end());
  return message;
}

}  // namespace gammad
