#include "server/rpc/server.h"

#include <sys/stat.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "proto/convert.h"
#include "server/rpc/service.h"

namespace gammad {
namespace {

class GrpcServer final : public Server {
 public:
  GrpcServer(Pool& pool, std::vector<Address> addresses)
      : addresses_(std::move(addresses)), service_(NewSamplerService(pool)) {}

  absl::Status Listen() {
    KeepGrpcAlive();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // Otherwise a second daemon would share the port, and half the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.RegisterService(service_.get());
    std::vector<int> ports(addresses_.size());
    for (size_t i = 0; i < ports.size(); ++i) {
      builder.AddListeningPort(addresses_[i].is_unix()
                                   ? addresses_[i].ToGrpcTarget()
                                   : addresses_[i].ToString(),
                               grpc::InsecureServerCredentials(), &ports[i]);
    }
    // Sockets are born with this mask, so no one else can ever connect.
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    server_ = builder.BuildAndStart();
    umask(mask);
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrCat("cannot listen on ",
                                                 ToString(addresses_),
                                                 "; is the address in use?"));
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!addresses_[i].is_unix()) addresses_[i].port = ports[i];
    }
    server_->GetHealthCheckService()->SetServingStatus("gammad.v1.Sampler",
                                                       true);
    return absl::OkStatus();
  }

  const std::vector<Address>& addresses() const override { return addresses_; }

  void Drain(absl::Duration grace) override {
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(absl::ToChronoTime(absl::Now() + grace));
  }

 private:
  std::vector<Address> addresses_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    Pool& pool, std::vector<Address> addresses) {
  auto server = std::make_unique<GrpcServer>(pool, std::move(addresses));
  if (absl::Status status = server->Listen(); !status.ok()) return status;
  return server;
}

}  // namespace gammad
