#include "server/rpc/call.h"

#include "absl/strings/ascii.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/dtypes.h"
#include "spdlog/spdlog.h"

namespace gammad {
namespace {

// The gammactl command that makes such calls.
std::string CommandFor(absl::string_view method) {
  if (method == "SampleEach" || method == "OpenRing") return "sample";
  return method == "Tally" ? "quantiles" : absl::AsciiStrToLower(method);
}

}  // namespace

CallRegistry::CallRegistry(Pool& pool, CallOptions options)
    : pool_(pool),
      options_(std::move(options)),
      watcher_(&CallRegistry::DropStalledCalls, this) {}

CallRegistry::~CallRegistry() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = watching_ = true;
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

absl::Status Call::FindTenant() {
  caller_ = Identify(*context_, registry_.options_.identity);
  job_ = std::string(HeaderOf(*context_, kJobHeader).substr(0, kLongestJob));
  GAMMAD_ASSIGN_OR_RETURN(tenant_,
                          pool().admission().TenantNamed(caller_.tenant));
  return absl::OkStatus();
}

absl::Status Call::Authenticate() {
  FindTenant().IgnoreError();  // Then the call is not counted.
  return caller_.refusal;
}

absl::Status Call::Admit() {
  const absl::Status found = FindTenant();
  GAMMAD_RETURN_IF_ERROR(caller_.refusal.ok() ? found : caller_.refusal);
  RequestTag tag;
  if (const auto text = HeaderOf(*context_, kRequestHeader); !text.empty()) {
    GAMMAD_ASSIGN_OR_RETURN(tag, RequestTag::Parse(text));
  }
  GAMMAD_ASSIGN_OR_RETURN(place_, pool().admission().AdmitCall(*tenant_));
  GAMMAD_ASSIGN_OR_RETURN(part_,
                          registry_.requests_.Join(caller_.tenant, tag, job_));
  const absl::MutexLock lock(&registry_.mutex_);
  registry_.calls_.insert(this);
  registry_.watching_ = true;
  return absl::OkStatus();
}

absl::StatusOr<Work> Call::WorkOf(const v1::Spec& spec,
                                  std::span<const ArrayName> arrays) const {
  model::SharedProgram kept;
  if (const std::string& digest = spec.model().digest(); !digest.empty()) {
    GAMMAD_ASSIGN_OR_RETURN(kept, pool().models().Find(*tenant_, digest));
  }
  return FromProto(spec, arrays, std::move(kept));
}

absl::StatusOr<std::optional<ModelShare>> Call::ShareFor(
    const v1::Spec& spec, const Work& work, const Selection& selection) const {
  if (!work.model) return std::nullopt;
  const bool is_kept = !spec.model().digest().empty();
  return pool().ShareFor(work, selection, *tenant_,
                         is_kept ? 0 : model::BytesOf(*work.model));
}

void Call::Describe(const Work& work) {
  const absl::MutexLock lock(&work_mutex_);
  work_ = absl::StrCat(CommandFor(method_), " ",
                       work.model ? "model" : InfoOf(work.distribution).name,
                       " ", NameOf(work.dtype));
  registry_.requests_.Describe(*part_, work_, work.range());
}

void Call::Submit(std::shared_ptr<Task> task, Range range,
                  Selection selection) {
  pool().scheduler().Submit(std::move(task), range, std::move(selection),
                            *tenant_, part_);
}

void Call::StopWith(RequestTable::Stopper stop) {
  if (part_) registry_.requests_.StopWith(*part_, std::move(stop));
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

void Call::Report(absl::StatusCode code) {
  if (registry_.options_.observers.empty()) return;
  const Meter unused;
  const Meter& meter = part_ ? *part_ : unused;
  const double wait = meter.wait_seconds;
  const absl::MutexLock lock(&work_mutex_);
  const CallRecord record = {method_,
                             code,
                             caller_.tenant,
                             caller_.peer,
                             job_,
                             part_ ? RequestIdText(part_->id()) : "",
                             work_,
                             meter.samples,
                             absl::ToDoubleSeconds(age_.Elapsed()),
                             meter.device_seconds,
                             wait < 0 ? std::nullopt : std::optional(wait)};
  for (const auto& observer : registry_.options_.observers) observer(record);
}

void Call::Conclude(const absl::Status& status) {
  // A call that never asked who is calling has been counted by another.
  if (concluded_.exchange(true) || caller_.peer.empty()) return;
  if (part_) {
    registry_.requests_.Leave(*part_, status.ok(),
                              /*again=*/absl::string_view(method_) == "Tally");
  }
  Report(status.code());
  if (tenant_ == nullptr) return;
  pool().admission().CountRequest(*tenant_, method_, status.code());
  // A good result keeps its place until it has been sent, for a drain to wait
  // on.
  if (!status.ok()) place_.reset();
}

void Call::Close() {
  if (!concluded_) Conclude(WhyCancelled());
  place_.reset();
  const absl::MutexLock lock(&registry_.mutex_);
  registry_.calls_.erase(this);
}

}  // namespace gammad
