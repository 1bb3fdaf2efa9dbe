#ifndef GAMMAD_CLIENT_DAEMONS_FAULT_WATCH_H_
#define GAMMAD_CLIENT_DAEMONS_FAULT_WATCH_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/daemons/channel.h"
#include "grpcpp/completion_queue.h"

namespace gammad {

// One WatchFaults call. It has no thread: the daemon's news waits in the socket
// until someone looks. Internal to the library. For one thread at a time.
class FaultWatch {
 public:
  // The channel must outlive it.
  explicit FaultWatch(const Channel& channel);
  ~FaultWatch();

  // The next message, or null if none comes in that time. It is valid until the
  // next call. After an error the watch may only be destroyed.
  absl::StatusOr<const v1::WatchFaultsResponse*> Next(absl::Duration wait);

 private:
  enum class Step { kStarting, kReading, kFinishing, kNone };

  grpc::ClientContext context_;
  grpc::CompletionQueue queue_;
  std::unique_ptr<grpc::ClientAsyncReader<v1::WatchFaultsResponse>> call_;
  Step pending_ = Step::kStarting;
  v1::WatchFaultsResponse message_;
  grpc::Status status_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_FAULT_WATCH_H_
