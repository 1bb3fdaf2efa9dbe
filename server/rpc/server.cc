#include "server/rpc/server.h"

#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/status_macros.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "proto/convert.h"
#include "proto/tls.h"
#include "server/rpc/service.h"
#include "server/rpc/socket_files.h"

namespace gammad {
namespace {

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(ServerOptions options)
      : options_(std::move(options)),
        tls_{options_.tls_certificate, options_.tls_key,
             options_.tls_client_ca} {}

  ~GrpcServer() override {
    if (gate_) gate_->pool().WatchHealth(nullptr);
  }

  absl::Status Claim() {
    GAMMAD_RETURN_IF_ERROR(Check(tls_));
    if (!options_.tokens.empty()) {
      GAMMAD_ASSIGN_OR_RETURN(tokens_, TokenTable::Open(options_.tokens));
    }
    for (const Address& address : options_.listen) {
      if (!address.is_unix()) continue;
      GAMMAD_ASSIGN_OR_RETURN(locks_.emplace_back(),
                              LockSocket(address, options_.socket_group));
    }
    return absl::OkStatus();
  }

  absl::Status Listen(Pool& pool) override {
    // Sockets are born with this mask, so no one else can connect unless let
    // in.
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    const absl::Status status = Bind(pool);
    umask(mask);
    GAMMAD_RETURN_IF_ERROR(status);
    for (const Address& address : options_.listen) {
      if (address.is_unix() && options_.socket_group)
        GAMMAD_RETURN_IF_ERROR(ShareSocket(address, *options_.socket_group));
    }
    pool.WatchHealth([health = server_->GetHealthCheckService()](bool serving) {
      health->SetServingStatus("", serving);
      health->SetServingStatus("gammad.v1.Sampler", serving);
    });
    return absl::OkStatus();
  }

  const std::vector<Address>& addresses() const override {
    return options_.listen;
  }

  // gRPC's own shutdown would stop answering health checks at once.
  void Drain(absl::Duration grace) override {
    server_->GetHealthCheckService()->Shutdown();
    gate_->pool().admission().Drain(grace);
  }

  void Stop() override {
    server_->Shutdown(
        absl::ToChronoTime(absl::Now() + absl::Milliseconds(200)));
  }

 private:
  absl::Status Bind(Pool& pool) {
    std::vector<Address>& addresses = options_.listen;
    std::vector<std::string> paths;
    for (const Address& address : addresses) {
      if (const auto path = address.DescriptorPath()) paths.push_back(*path);
    }
    // A lease outlasts its call, and comes before it.
    GAMMAD_ASSIGN_OR_RETURN(
        leases_, LeaseServer::Start(paths, options_.socket_group,
                                    4 * pool.admission().total().calls + 64));
    gate_ = std::make_unique<Gate>(
        pool, GateOptions{tokens_, !tls_.ca.empty(), options_.stall_timeout});
    service_ = NewSamplerService(*gate_, *leases_);

    KeepGrpcAlive();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // Otherwise a second daemon would share the port, and half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // Finds a client whose node has died, and lets clients do the same.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 600'000);
    builder.AddChannelArgument(
        GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.RegisterService(service_.get());
    std::vector<int> ports(addresses.size());
    for (size_t i = 0; i < ports.size(); ++i) {
      const Address& address = addresses[i];
      builder.AddListeningPort(
          address.is_unix() ? address.ToGrpcTarget() : address.ToString(),
          address.is_unix() || tls_.key.empty()
              ? grpc::InsecureServerCredentials()
              : TlsServerCredentials(tls_),
          &ports[i]);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrCat("cannot listen on ",
                                                 ToString(addresses),
                                                 "; is the address in use?"));
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!addresses[i].is_unix()) addresses[i].port = ports[i];
    }
    return absl::OkStatus();
  }

  ServerOptions options_;
  const TlsFiles tls_;
  std::shared_ptr<TokenTable> tokens_;
  std::vector<Descriptor> locks_;
  std::unique_ptr<LeaseServer> leases_;
  std::unique_ptr<Gate> gate_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Prepare(ServerOptions options) {
  auto server = std::make_unique<GrpcServer>(std::move(options));
  GAMMAD_RETURN_IF_ERROR(server->Claim());
  return server;
}

}  // namespace gammad
