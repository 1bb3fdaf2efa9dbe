#include "client/daemons/channel.h"

#include <new>

#include "absl/strings/str_cat.h"
#include "client/daemons/daemons.h"
#include "client/daemons/job_label.h"
#include "common/never_freed.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/token_file.h"
#include "grpcpp/create_channel.h"
#include "proto/convert.h"
#include "proto/tls.h"

namespace gammad {
namespace {

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  if (path.empty()) return "";
  GAMMAD_ASSIGN_OR_RETURN(const std::vector<NamedToken> tokens,
                          ReadTokenFile(path));
  if (tokens.size() == 1) return tokens.front().secret;
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(path), " has ", tokens.size(),
                   " tokens; a client's file has one"));
}

grpc::ChannelArguments ArgumentsFor(const Address& address,
                                    const std::string& name,
                                    const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  // HPC sites set http_proxy, and gRPC would obey it even for loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, options.use_proxy ? 1 : 0);
  // A shared connection would bring another channel's back-off with it.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  // A tally of every slot is larger than the default allows.
  arguments.SetMaxReceiveMessageSize(16 << 20);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // The library has its own, which resume.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A node that dies, or a daemon that is frozen, closes no socket.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS,
                   absl::ToInt64Milliseconds(Channel::kPingInterval));
  // Newer versions of gRPC obey the second.
  for (const char* timeout :
       {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, "grpc.http2.ping_timeout_ms"})
    arguments.SetInt(timeout, absl::ToInt64Milliseconds(Channel::kPingTimeout));
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (name != address.host) arguments.SetSslTargetNameOverride(name);
  return arguments;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Channel>> Channel::Open(
    const Address& address, const std::string& name,
    const ClientOptions& options) {
  GAMMAD_RETURN_IF_ERROR(address.CheckPrivate());
  const bool local =
      address.is_unix() || (address.IsLoopback() && !options.use_proxy);
  if (!options.token_file.empty() && options.ca_file.empty() && !local) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the token would travel to ", address.ToString(),
        " unencrypted; name the daemon's CA with --ca or GAMMAD_CA"));
  }
  if (!options.certificate_file.empty() && options.ca_file.empty()) {
    return absl::InvalidArgumentError(
        "a client certificate needs the daemon's CA too, as --ca or GAMMAD_CA");
  }
  const TlsFiles files = {options.certificate_file, options.key_file,
                          options.ca_file};
  GAMMAD_RETURN_IF_ERROR(Check(files));
  const auto channel = std::make_shared<Channel>();
  const absl::MutexLock lock(&channel->mutex_);
  GAMMAD_ASSIGN_OR_RETURN(channel->token_, ReadToken(options.token_file));
  channel->address_ = address;
  channel->token_file_ = options.token_file;
  channel->job_ = JobLabel();
  KeepGrpcAlive();
  const bool tls = !address.is_unix() && !files.ca.empty();
  channel->link_ = grpc::CreateCustomChannel(
      address.ToGrpcTarget(),
      tls ? TlsClientCredentials(files) : grpc::InsecureChannelCredentials(),
      ArgumentsFor(address, name, options));
  channel->stub_ = v1::Sampler::NewStub(channel->link_);
  channel->control_ = v1::Control::NewStub(channel->link_);
  return channel;
}

// In a forked child, gRPC's threads are gone and its locks may be held.
Channel::~Channel() {
  if (CheckNotForked().ok()) return;
  NeverFreed(stub_.release());
  NeverFreed(control_.release());
  // Its leases are the parent's.
  NeverFreed(new (std::nothrow) auto(spare_rings_));
}

void Channel::Authorize(grpc::ClientContext& context) const {
  if (!job_.empty()) context.AddMetadata(kJobHeader, job_);
  if (token_file_.empty()) return;
  const absl::MutexLock lock(&mutex_);
  if (token_age_.Elapsed() > absl::Seconds(1)) {
    token_ = ReadToken(token_file_).value_or(token_);
    token_age_ = {};
  }
  context.AddMetadata("authorization", "Bearer " + token_);
}

}  // namespace gammad
