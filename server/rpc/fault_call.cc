#include <atomic>

#include "server/rpc/streaming_calls.h"

namespace gammad {
namespace {

// At most one message waits, however slowly its client reads. It is made when
// its turn comes, and so has the latest list.
class FaultReactor final : public StreamingReactor<RawWriteReactor> {
 public:
  using StreamingReactor::StreamingReactor;
  ~FaultReactor() override { log_.Forget(this); }

  // `opening` counts it in the metrics now, and keeps no tenant busy
  // afterwards.
  absl::Status Begin(Call opening, grpc::ByteBuffer request) {
    absl::Status status = opening.Authenticate();
    if (status.ok()) status = Decode<v1::WatchFaultsRequest>(request).status();
    opening.Conclude(status);
    if (status.ok()) log_.Listen(this, [this] { OnFault(); });
    return status;
  }

 private:
  void OnFault() {
    if (waiting_.exchange(true)) return;
    Send([this](grpc::ByteBuffer& message) {
      waiting_ = false;
      v1::WatchFaultsResponse response;
      Describe(log_.List(), *response.mutable_faults());
      response.set_outlast_restarts(log_.outlasts_restarts());
      response.set_started_micros(absl::ToUnixMicros(log_.started()));
      message = Encode(response);
      return false;
    });
  }

  FaultLog& log_ = call().pool().scheduler().faults();
  std::atomic<bool> waiting_ = false;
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
  constexpr const char* kMethod = "WatchFaults";
  const auto reactor =
      std::make_shared<FaultReactor>(registry, context, kMethod);
  return reactor->Start(
      [&] {
        return reactor->Begin({registry, context, kMethod}, request);
      },
      /*exempt=*/true);
}

}  // namespace gammad
