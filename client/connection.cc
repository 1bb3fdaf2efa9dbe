#include "client/connection.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/text.h"
#include "common/token_file.h"
#include "grpcpp/create_channel.h"
#include "proto/tls.h"

namespace gammad {
namespace {

absl::Status FillFromEnvironment(ClientOptions& options) {
  const auto fill = [](std::string& value, const char* name) {
    const char* variable = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (value.empty() && variable != nullptr) value = variable;
  };
  fill(options.server, "GAMMAD_SERVER");
  fill(options.ca_file, "GAMMAD_CA");
  fill(options.certificate_file, "GAMMAD_CERT");
  fill(options.key_file, "GAMMAD_KEY");
  fill(options.token_file, "GAMMAD_TOKEN_FILE");
  std::string proxy;
  fill(proxy, "GAMMAD_USE_PROXY");
  if (options.use_proxy || proxy.empty() ||
      absl::SimpleAtob(proxy, &options.use_proxy))
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "GAMMAD_USE_PROXY is ", Quoted(proxy), "; it must be 1 or 0"));
}

TlsFiles TlsOf(const ClientOptions& options) {
  return {options.certificate_file, options.key_file, options.ca_file};
}

absl::StatusOr<std::vector<Address>> Addresses(const ClientOptions& options) {
  std::vector<Address> addresses;
  for (const absl::string_view text :
       absl::StrSplit(options.server, ',', absl::SkipWhitespace())) {
    GAMMAD_ASSIGN_OR_RETURN(const Address address, Address::Parse(text));
    const bool local =
        address.is_unix() || (address.IsLoopback() && !options.use_proxy);
    if (!options.token_file.empty() && options.ca_file.empty() && !local) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the token would travel to ", address.ToString(),
          " unencrypted; name the daemon's CA with --ca or GAMMAD_CA"));
    }
    addresses.push_back(address);
  }
  if (addresses.empty()) addresses.push_back(Address::Default());
  return addresses;
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  if (path.empty()) return "";
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<NamedToken> tokens,
                          ReadTokenFile(path));
  if (tokens.size() == 1) return tokens.front().secret;
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(path), " has ", tokens.size(),
                   " tokens; a client's file has one"));
}

}  // namespace

Connection::Connection(Address address, ClientOptions options,
                       std::string token)
    : address_(std::move(address)),
      options_(std::move(options)),
      token_(std::move(token)) {
  KeepGrpcAlive();
  grpc::ChannelArguments arguments;
  // HPC sites set http_proxy, and gRPC would obey it even for loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, options_.use_proxy ? 1 : 0);
  // A shared connection would bring another channel's back-off with it.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // The library has its own, which resume.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  if (!address_.is_unix()) {
    // A node that dies closes no socket.
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  const bool tls = !address_.is_unix() && !options_.ca_file.empty();
  stub_ = v1::Sampler::NewStub(
      grpc::CreateCustomChannel(address_.ToGrpcTarget(),
                                tls ? TlsClientCredentials(TlsOf(options_))
                                    : grpc::InsecureChannelCredentials(),
                                arguments));
}

std::unique_ptr<grpc::ClientContext> Connection::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (options_.token_file.empty()) return context;
  const absl::MutexLock lock(&mutex_);
  if (token_age_.Elapsed() > absl::Seconds(1)) {
    token_ = ReadToken(options_.token_file).value_or(token_);
    token_age_ = {};
  }
  context->AddMetadata("authorization", "Bearer " + token_);
  return context;
}

absl::StatusOr<v1::ListDevicesResponse> Connection::Greet() const {
  const auto context = NewContext();
  context->set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(10)));
  v1::ListDevicesResponse response;
  const grpc::Status status = stub().ListDevices(context.get(), {}, &response);
  if (status.ok()) return response;
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED)
    return absl::UnavailableError("no reply in 10 seconds");
  return FromGrpc(status);
}

absl::Status Connection::CheckMakers(const std::set<std::string>& devices,
                                     const Stopwatch& age) const {
  // The CPU is what the others are checked against.
  if (devices.size() == devices.count("cpu:0")) return absl::OkStatus();
  const absl::StatusOr<v1::ListDevicesResponse> node = Greet();
  // A daemon that has gone took its findings with it.
  if (!node.ok()) return absl::OkStatus();
  for (const v1::Device& device : node->devices()) {
    if (device.has_seconds_since_mismatch() && devices.contains(device.id()) &&
        absl::Seconds(device.seconds_since_mismatch()) < age.Elapsed()) {
      return absl::DataLossError(
          absl::StrCat(device.id(),
                       " served this request and has since given wrong bits; "
                       "the daemon's log has the suspect period"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Connection>> Connection::Open(
    ClientOptions options) {
  GAMMAD_RETURN_IF_ERROR(FillFromEnvironment(options));
  GAMMAD_ASSIGN_OR_RETURN(const auto addresses, Addresses(options));
  if (!options.certificate_file.empty() && options.ca_file.empty()) {
    return absl::InvalidArgumentError(
        "a client certificate needs the daemon's CA too, as --ca or GAMMAD_CA");
  }
  GAMMAD_RETURN_IF_ERROR(Check(TlsOf(options)));
  GAMMAD_ASSIGN_OR_RETURN(const std::string token,
                          ReadToken(options.token_file));
  absl::Status last;
  for (const Address& address : addresses) {
    GAMMAD_RETURN_IF_ERROR(address.CheckPrivate());
    auto connection =
        std::make_shared<const Connection>(address, options, token);
    last = connection->Greet().status();
    if (last.ok()) return connection;
    if (absl::IsUnauthenticated(last)) return last;
  }
  const Address& first = addresses.front();
  return absl::UnavailableError(absl::StrCat(
      "no daemon answers at ", ToString(addresses), ". Start one with `gammad",
      first == Address::Default() ? "" : " --listen " + first.ToString(),
      "`, or name another with --server or GAMMAD_SERVER. ",
      first.is_unix() ? ""
                      : "If one is running, check that both sides agree on "
                        "TLS: --ca, --cert and --key. ",
      "(", last.message(), ")"));
}

v1::Spec ToProto(const Spec& spec, const std::vector<std::string>& devices) {
  v1::Spec message = ToProto(spec);
  message.mutable_devices()->Add(devices.begin(), devices.end());
  return message;
}

}  // namespace gammad
