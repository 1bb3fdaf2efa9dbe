// What every call has in common.

#ifndef GAMMAD_SERVER_RPC_CALL_H_
#define GAMMAD_SERVER_RPC_CALL_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "grpcpp/server_context.h"
#include "proto/convert.h"
#include "server/pool/pool.h"
#include "server/rpc/access_log.h"
#include "server/rpc/blocked_sockets.h"
#include "server/rpc/identity.h"
#include "server/rpc/request_table.h"

namespace gammad {

class Call;

struct CallOptions {
  IdentityOptions identity;
  absl::Duration stall_timeout = absl::Seconds(30);
  BlockedSockets* blocked_sockets = nullptr;  // Must outlive the registry.
  // Each hears of every call that ends, on any thread.
  std::vector<std::function<void(const CallRecord&)>> observers;
};

// Knows the running calls, and drops those that have waited too long for their
// clients. Thread-safe.
class CallRegistry {
 public:
  CallRegistry(Pool& pool, CallOptions options);
  ~CallRegistry();

  Pool& pool() const { return pool_; }
  RequestTable& requests() { return requests_; }

 private:
  friend class Call;

  void DropStalledCalls();

  Pool& pool_;
  const CallOptions options_;
  RequestTable requests_;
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
  const Caller& caller() const { return caller_; }

  // What an admitted call asks for. It finds a model that was sent ahead.
  absl::StatusOr<Work> WorkOf(const v1::Spec& spec,
                              std::span<const ArrayName> arrays = {}) const;
  // Nothing, unless the work is a model's.
  absl::StatusOr<std::optional<ModelShare>> ShareFor(
      const v1::Spec& spec, const Work& work, const Selection& selection) const;

  // What an admitted call shows in `gammactl calls` and in the log. An admin
  // reads those too, so they have none of the work's parameters.
  void Describe(const Work& work);

  // Gives a task to the scheduler, on this call's account.
  void Submit(std::shared_ptr<Task> task, Range range, Selection selection);

  // How `gammactl cancel` ends an admitted call. `stop` may run at once, on any
  // thread, and after the call is gone.
  void StopWith(RequestTable::Stopper stop);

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

  absl::Status FindTenant();
  void Report(absl::StatusCode code);

  CallRegistry& registry_;
  grpc::CallbackServerContext* const context_;
  const char* const method_;
  const Stopwatch age_;
  Caller caller_;
  std::string job_;
  std::shared_ptr<Tenant> tenant_;
  std::shared_ptr<RequestTable::Part> part_;  // Null unless it was admitted.
  absl::Mutex work_mutex_;
  std::string work_ ABSL_GUARDED_BY(work_mutex_);
  bool dropped_ = false;  // Under the registry's lock.
  Reservation place_;
  std::atomic<bool> concluded_ = false;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_CALL_H_
