#include "server/rpc/fault_call.h"

#include <optional>
#include <utility>

namespace gammad {
namespace {

// Holds at most the list that is being written and the latest one, however
// slowly its client reads.
class FaultReactor final : public RawWriteReactor {
 public:
  FaultReactor(CallRegistry& registry, grpc::CallbackServerContext* context,
               grpc::ByteBuffer request)
      : log_(registry.pool().scheduler().faults()) {
    Call call(registry, context, "WatchFaults");
    absl::Status status = call.Authenticate();
    if (status.ok()) status = Decode<v1::WatchFaultsRequest>(request).status();
    call.Conclude(status);
    if (!status.ok()) {
      End(status);
      return;
    }
    log_.Listen(this, [this, kept = log_.outlasts_restarts()](
                          const std::vector<Fault>& faults) {
      v1::WatchFaultsResponse response;
      Describe(faults, *response.mutable_faults());
      response.set_outlast_restarts(kept);
      response.set_started_micros(absl::ToUnixMicros(log_.started()));
      {
        const absl::MutexLock lock(&mutex_);
        next_ = Encode(response);
      }
      Advance();
    });
  }

  void OnWriteDone(bool ok) override {
    {
      const absl::MutexLock lock(&mutex_);
      busy_ = false;
      if (!ok) end_.Update(absl::CancelledError());
    }
    Advance();
  }

  void OnCancel() override { End(absl::CancelledError()); }

  void OnDone() override {
    log_.Forget(this);
    delete this;
  }

 private:
  void End(const absl::Status& status) {
    {
      const absl::MutexLock lock(&mutex_);
      end_.Update(status);
    }
    Advance();
  }

  void Advance() {
    absl::ReleasableMutexLock lock(&mutex_);
    if (busy_ || (end_.ok() && !next_.Valid())) return;
    busy_ = true;
    const absl::Status end = end_;
    message_.Clear();
    message_.Swap(&next_);
    lock.Release();
    end.ok() ? StartWrite(&message_) : Finish(ToGrpc(end));
  }

  FaultLog& log_;
  grpc::ByteBuffer message_;  // Belongs to whoever set busy_.
  absl::Mutex mutex_;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // For good, once it finishes.
  grpc::ByteBuffer next_ ABSL_GUARDED_BY(mutex_);
  absl::Status end_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void Describe(const std::vector<Fault>& faults,
              google::protobuf::RepeatedPtrField<v1::Fault>& list) {
  for (const Fault& fault : faults) {
    v1::Fault& message = *list.Add();
    message.set_device(fault.device);
    message.set_suspect_from_micros(absl::ToUnixMicros(fault.suspect_from));
    message.set_found_micros(absl::ToUnixMicros(fault.found));
  }
}

RawWriteReactor* StartWatchFaults(CallRegistry& registry,
                                  grpc::CallbackServerContext* context,
                                  const grpc::ByteBuffer& request) {
  return new FaultReactor(registry, context, request);
}

}  // namespace gammad
