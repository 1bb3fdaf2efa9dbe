// Who may call, and what every call has in common.

#ifndef GAMMAD_SERVER_RPC_CALL_H_
#define GAMMAD_SERVER_RPC_CALL_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <set>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "grpcpp/server_context.h"
#include "server/pool/pool.h"
#include "server/rpc/blocked_sockets.h"
#include "server/rpc/token_table.h"

namespace gammad {

class Call;

struct CallOptions {
  std::shared_ptr<TokenTable> tokens;  // Null if none are asked for.
  bool client_certificates = false;
  absl::Duration stall_timeout = absl::Seconds(30);
  BlockedSockets* blocked_sockets = nullptr;  // Must outlive the registry.
};

// Tells tenants apart, and drops the calls that have waited too long for their
// clients. Thread-safe.
class CallRegistry {
 public:
  CallRegistry(Pool& pool, CallOptions options);
  ~CallRegistry();

  Pool& pool() const { return pool_; }

 private:
  friend class Call;

  absl::StatusOr<std::string> Identify(
      const grpc::CallbackServerContext& context) const;
  void DropStalledCalls();

  Pool& pool_;
  const CallOptions options_;
  absl::Mutex mutex_;
  std::set<Call*> calls_ ABSL_GUARDED_BY(mutex_);
  bool watching_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread watcher_;
};

// One call's tenant, its place among the admitted calls, and its count in the
// metrics. Close it before gRPC destroys the context.
class Call {
 public:
  Call(CallRegistry& registry, grpc::CallbackServerContext* context,
       const char* method)
      : registry_(registry), context_(context), method_(method) {}

  // Checks who is calling. No cap applies, not even that on tenants.
  absl::Status Authenticate();

  // Checks who is calling, and takes one of that tenant's calls.
  absl::Status Admit();

  Pool& pool() const { return registry_.pool(); }
  Tenant& tenant() const { return *tenant_; }

  // Starts the stall timeout over, or suspends it. Thread-safe.
  void SetWaitingForClient(bool waiting);

  // For gRPC's reactions only.
  bool IsCancelled() const { return context_->IsCancelled(); }
  absl::Status WhyCancelled() const;

  // Counts the call's result, and gives back its place. Only the first counts.
  // Thread-safe.
  void Conclude(const absl::Status& status);

  void Close();

 private:
  friend class CallRegistry;
  using Clock = std::chrono::steady_clock;

  absl::Status FindTenant(const absl::StatusOr<std::string>& name);

  CallRegistry& registry_;
  grpc::CallbackServerContext* const context_;
  const char* const method_;
  std::shared_ptr<Tenant> tenant_;
  bool dropped_ = false;  // Under the registry's lock.
  Reservation place_;
  std::atomic<bool> concluded_ = false;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_CALL_H_
