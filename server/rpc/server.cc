#include "server/rpc/server.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "common/heap.h"
#include "common/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "proto/convert.h"
#include "proto/tls.h"
#include "server/pool/array_queue.h"
#include "server/rpc/blocked_sockets.h"
#include "server/rpc/control_service.h"
#include "server/rpc/descriptor_reserve.h"
#include "server/rpc/listener.h"
#include "server/rpc/listening_socket.h"
#include "server/rpc/memory_guard.h"
#include "server/rpc/service.h"
#include "server/rpc/socket_files.h"

namespace gammad {
namespace {

using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

uint64_t MostGrowth(Pool& pool) {
  uint64_t gpus = 0;
  uint64_t queues = 0;
  for (const DeviceStatus& status : pool.scheduler().Statuses()) {
    gpus += status.info->is_gpu() ? 1 : 0;
    queues += status.info->queues;
  }
  // Drivers load their compilers and modules at a first use, and queues touch
  // their buffers then.
  const uint64_t devices =
      (gpus == 0 ? 0 : 4 + gpus) * (256 << 20) + queues * (4 << 20);
  const uint64_t budget = pool.admission().total().memory;
  return std::min(budget, uint64_t{1} << 62) + 2 * GrpcQuota(budget) + devices;
}

// Sockets that are made while the result lives let no one else connect.
auto PrivateSockets() {
  return absl::Cleanup([mask = umask(S_IRWXG | S_IRWXO)] { umask(mask); });
}

TlsFiles TlsFilesOf(const ServerOptions& options) {
  return {options.tls_certificate, options.tls_key, options.tls_client_ca};
}

// Gives the tokens, or null if none are asked for.
absl::StatusOr<std::unique_ptr<TokenTable>> ReadCredentials(
    const ServerOptions& options) {
  GAMMAD_RETURN_IF_ERROR(Check(TlsFilesOf(options)));
  if (options.tokens.empty()) return nullptr;
  return TokenTable::Open(options.tokens);
}

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(ServerOptions options)
      : options_(std::move(options)),
        tls_(TlsFilesOf(options_)),
        blocked_sockets_(options_.stall_timeout) {}

  ~GrpcServer() override {
    StopListening();
    if (registry_) registry_->pool().WatchHealth(nullptr);
  }

  absl::Status Claim(uint64_t most_calls) {
    GAMMAD_ASSIGN_OR_RETURN(tokens_, ReadCredentials(options_));
    std::vector<std::string> paths;
    for (const Address& address : options_.listen) {
      if (!address.is_unix()) continue;
      GAMMAD_ASSIGN_OR_RETURN(locks_.emplace_back(),
                              LockSocket(address, options_.socket_group));
      if (const auto path = address.DescriptorPath()) paths.push_back(*path);
    }
    // This early, the descriptor socket shows clients that a daemon is on its
    // way. A lease outlasts its call, and comes before it.
    const auto mask = PrivateSockets();
    GAMMAD_ASSIGN_OR_RETURN(
        leases_,
        LeaseServer::Start(paths, options_.socket_group, 4 * most_calls + 64));
    for (const std::string& path : paths)
      GAMMAD_RETURN_IF_ERROR(ShareSocket(path, options_.socket_group));
    return absl::OkStatus();
  }

  absl::Status Listen(Pool& pool) override {
    GAMMAD_RETURN_IF_ERROR(StartGrpc(pool));
    guard_.emplace(MostGrowth(pool));
    pool.WatchHealth(
        [this](bool healthy) { SetHealth(&GrpcServer::has_device_, healthy); });
    GAMMAD_ASSIGN_OR_RETURN(auto entrances, OpenEntrances());
    if (!HasRoomForConnection()) {
      return absl::UnavailableError(
          absl::StrCat("`ulimit -n` is ", DescriptorLimit(),
                       ", which leaves no descriptor for a client"));
    }
    listener_.emplace(std::move(entrances), [this](bool room) {
      SetHealth(&GrpcServer::has_room_, room);
    });
    return absl::OkStatus();
  }

  const std::vector<Address>& addresses() const override {
    return options_.listen;
  }

  // gRPC's own shutdown would stop answering health checks at once.
  void Drain(absl::Duration grace) override {
    server_->GetHealthCheckService()->Shutdown();
    registry_->pool().admission().Drain(grace);
  }

  void Stop() override {
    StopListening();
    server_->Shutdown(
        absl::ToChronoTime(absl::Now() + absl::Milliseconds(200)));
  }

 private:
  absl::Status StartGrpc(Pool& pool) {
    registry_ = std::make_unique<CallRegistry>(
        pool, CallOptions{{tokens_, !tls_.ca.empty(), options_.admin_users},
                          options_.stall_timeout,
                          &blocked_sockets_,
                          options_.observers});
    service_ = NewSamplerService(*registry_, *leases_);
    control_ = NewControlService(*registry_);

    KeepGrpcAlive();
    KeepFreedHeap(ArrayQueue::kFullBytes);
    grpc::EnableDefaultHealthCheckService(true);
    // Reflection describes only the files that are linked in.
    google::protobuf::LinkMessageReflection<
        grpc::health::v1::HealthCheckRequest>();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // gRPC looks at a message's size only once it has all of it. With a quota,
    // it cancels calls as soon as it holds more than this.
    builder.SetResourceQuota(
        grpc::ResourceQuota()
            .Resize(GrpcQuota(pool.admission().total().memory))
            .SetMaxThreads(kReflectionThreads));
    // gRPC would expand a message without limit, even of an algorithm that is
    // turned off. Decode does it instead.
    builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    // Beyond these, a client holds its further calls back. There is room for
    // some that are exempt from the cap on calls, or are to be refused.
    builder.AddChannelArgument(
        GRPC_ARG_MAX_CONCURRENT_STREAMS,
        static_cast<int>(pool.admission().total().calls + 256));
    // Finds a client whose node has died, and lets clients do the same.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 600'000);
    builder.AddChannelArgument(
        GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.RegisterService(service_.get());
    builder.RegisterService(control_.get());
    const auto acceptor = [&builder](auto credentials) {
      return builder.experimental().AddExternalConnectionAcceptor(
          grpc::ServerBuilder::experimental_type::ExternalConnectionType::
              FROM_FD,
          std::move(credentials));
    };
    plain_acceptor_ = acceptor(grpc::InsecureServerCredentials());
    if (!tls_.key.empty()) tls_acceptor_ = acceptor(TlsServerCredentials(tls_));
    server_ = builder.BuildAndStart();
    return server_ ? absl::OkStatus()
                   : absl::UnavailableError("gRPC's server did not start");
  }

  absl::StatusOr<std::vector<Listener::Entrance>> OpenEntrances() {
    const auto mask = PrivateSockets();
    std::vector<Listener::Entrance> entrances;
    for (Address& address : options_.listen) {
      // Even with a short stall timeout, TCP needs time to resend a packet.
      GAMMAD_ASSIGN_OR_RETURN(
          std::vector<Descriptor> sockets,
          ListenOn(address, options_.stall_timeout + absl::Seconds(2)));
      const bool is_unix = address.is_unix();
      if (is_unix) {
        socket_paths_.push_back(address.NormalPath());
        GAMMAD_RETURN_IF_ERROR(
            ShareSocket(socket_paths_.back(), options_.socket_group));
      }
      for (Descriptor& socket : sockets) {
        const auto adopt = [this, listener = socket.get(),
                            is_unix](int connection) {
          Adopt(listener, connection, is_unix);
        };
        entrances.push_back({std::move(socket), adopt});
      }
    }
    return entrances;
  }

  void Adopt(int listener, int connection, bool is_unix) {
    guard_->Watch(connection);
    if (is_unix) blocked_sockets_.Watch(connection);
    Acceptor::NewConnectionParameters parameters;
    parameters.listener_fd = listener;
    parameters.fd = connection;
    (is_unix || !tls_acceptor_ ? plain_acceptor_ : tls_acceptor_)
        ->HandleNewConnection(&parameters);
  }

  void StopListening() {
    listener_.reset();
    for (const std::string& path : std::exchange(socket_paths_, {}))
      unlink(path.c_str());
  }

  void SetHealth(bool GrpcServer::*condition, bool holds) {
    const absl::MutexLock lock(&health_mutex_);
    this->*condition = holds;
    for (const char* service : {"", "gammad.v1.Sampler"}) {
      server_->GetHealthCheckService()->SetServingStatus(
          service, has_device_ && has_room_);
    }
  }

  ServerOptions options_;
  const TlsFiles tls_;
  std::shared_ptr<TokenTable> tokens_;
  std::vector<Descriptor> locks_;
  std::unique_ptr<LeaseServer> leases_;
  BlockedSockets blocked_sockets_;
  std::optional<MemoryGuard> guard_;
  std::unique_ptr<CallRegistry> registry_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Service> control_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Acceptor> plain_acceptor_;
  std::unique_ptr<Acceptor> tls_acceptor_;  // Null without a certificate.
  absl::Mutex health_mutex_;
  bool has_device_ ABSL_GUARDED_BY(health_mutex_) = false;
  bool has_room_ ABSL_GUARDED_BY(health_mutex_) = true;
  std::vector<std::string> socket_paths_;
  std::optional<Listener> listener_;
};

}  // namespace

absl::Status CheckCredentials(const ServerOptions& options) {
  return ReadCredentials(options).status();
}

absl::StatusOr<std::unique_ptr<Server>> Server::Prepare(ServerOptions options,
                                                        uint64_t most_calls) {
  auto server = std::make_unique<GrpcServer>(std::move(options));
  GAMMAD_RETURN_IF_ERROR(server->Claim(most_calls));
  return server;
}

}  // namespace gammad
