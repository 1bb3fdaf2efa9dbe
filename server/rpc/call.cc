#include "server/rpc/call.h"

#include "absl/strings/match.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "grpc/grpc_security_constants.h"
#include "spdlog/spdlog.h"

namespace gammad {

CallRegistry::CallRegistry(Pool& pool, CallOptions options)
    : pool_(pool),
      options_(std::move(options)),
      watcher_(&CallRegistry::DropStalledCalls, this) {}

CallRegistry::~CallRegistry() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = watching_ = true;
}

absl::StatusOr<std::string> CallRegistry::Identify(
    const grpc::CallbackServerContext& context) const {
  if (options_.tokens) {
    const auto header = context.client_metadata().find("authorization");
    if (header != context.client_metadata().end()) {
      constexpr absl::string_view kScheme = "Bearer ";
      const absl::string_view value(header->second.data(),
                                    header->second.size());
      const std::optional<std::string> name =
          absl::StartsWithIgnoreCase(value, kScheme)
              ? options_.tokens->NameOf(value.substr(kScheme.size()))
              : std::nullopt;
      if (!name)
        return absl::UnauthenticatedError(
            "the daemon does not know this bearer token");
      return "token:" + *name;
    }
    // A unix socket's permissions have vouched for its callers.
    if (!absl::StartsWith(context.peer(), "unix:")) {
      return absl::UnauthenticatedError(
          "the daemon asks for a bearer token; name its file with --token-file "
          "or GAMMAD_TOKEN_FILE");
    }
  } else if (const auto peer = options_.client_certificates
                                   ? context.auth_context()
                                   : nullptr) {
    const auto subjects =
        peer->FindPropertyValues(GRPC_X509_SUBJECT_PROPERTY_NAME);
    if (!subjects.empty())
      return "cert:" + std::string(subjects[0].data(), subjects[0].size());
  }
  return "local";
}

// Looks four times in a timeout, and not at all while there is no call.
void CallRegistry::DropStalledCalls() {
  const absl::MutexLock lock(&mutex_);
  while (true) {
    mutex_.Await(absl::Condition(&watching_));
    if (mutex_.AwaitWithTimeout(absl::Condition(&stopping_),
                                options_.stall_timeout / 4))
      return;
    const auto now = Call::Clock::now();
    const auto timeout = absl::ToChronoNanoseconds(options_.stall_timeout);
    watching_ = !calls_.empty();
    bool waiting = false;
    for (Call* const call : calls_) {
      const auto since = call->waiting_since_.load();
      waiting = waiting || since < now - timeout / 4;
      if (since > now - timeout || std::exchange(call->dropped_, true))
        continue;
      spdlog::info("dropping a stalled {} call of tenant {}", call->method_,
                   Quoted(call->tenant_->name));
      ++call->tenant_->stalls;
      call->context_->TryCancel();
    }
    mutex_.Unlock();
    options_.blocked_sockets->Sweep(waiting);
    mutex_.Lock();
  }
}

absl::Status Call::FindTenant(const absl::StatusOr<std::string>& name) {
  GAMMAD_ASSIGN_OR_RETURN(tenant_, pool().admission().TenantNamed(
                                       name.value_or("unauthenticated")));
  return absl::OkStatus();
}

absl::Status Call::Authenticate() {
  const absl::StatusOr<std::string> name = registry_.Identify(*context_);
  FindTenant(name).IgnoreError();  // Then the call is not counted.
  return name.status();
}

absl::Status Call::Admit() {
  const absl::StatusOr<std::string> name = registry_.Identify(*context_);
  const absl::Status found = FindTenant(name);
  GAMMAD_RETURN_IF_ERROR(name.ok() ? found : name.status());
  GAMMAD_ASSIGN_OR_RETURN(place_, pool().admission().AdmitCall(*tenant_));
  const absl::MutexLock lock(&registry_.mutex_);
  registry_.calls_.insert(this);
  registry_.watching_ = true;
  return absl::OkStatus();
}

void Call::SetWaitingForClient(bool waiting) {
  waiting_since_ = waiting ? Clock::now() : Clock::time_point::max();
}

// The client's own timer may fire a little before the daemon's.
absl::Status Call::WhyCancelled() const {
  return context_->deadline() - std::chrono::milliseconds(20) <=
                 std::chrono::system_clock::now()
             ? absl::DeadlineExceededError("the call's deadline passed")
             : absl::CancelledError("the call was cancelled");
}

void Call::Conclude(const absl::Status& status) {
  if (concluded_.exchange(true) || tenant_ == nullptr) return;
  pool().admission().CountRequest(*tenant_, method_, status.code());
  // A good result keeps its place until it has been sent, for a drain to wait
  // on.
  if (!status.ok()) place_.reset();
}

void Call::Close() {
  place_.reset();
  const absl::MutexLock lock(&registry_.mutex_);
  registry_.calls_.erase(this);
}

}  // namespace gammad
