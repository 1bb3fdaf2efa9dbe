#include "client/daemons/fault_watch.h"

#include "grpc/support/time.h"
#include "proto/convert.h"

namespace gammad {

FaultWatch::FaultWatch(const Channel& channel) {
  channel.Authorize(context_);
  call_ = channel.stub().AsyncWatchFaults(&context_, {}, &queue_, this);
}

FaultWatch::~FaultWatch() {
  context_.TryCancel();
  queue_.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_.Next(&tag, &ok);) {
  }
}

absl::StatusOr<const v1::WatchFaultsResponse*> FaultWatch::Next(
    absl::Duration wait) {
  const gpr_timespec deadline =
      wait == absl::ZeroDuration()
          ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
          : gpr_time_from_micros(absl::ToInt64Microseconds(wait), GPR_TIMESPAN);
  while (true) {
    if (pending_ == Step::kNone) {
      pending_ = Step::kReading;
      call_->Read(&message_, this);
    }
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, deadline) !=
        grpc::CompletionQueue::GOT_EVENT)
      return nullptr;
    const Step done = std::exchange(pending_, Step::kNone);
    if (done == Step::kFinishing)
      return status_.ok() ? absl::UnavailableError("the daemon ended the call")
                          : FromGrpc(status_);
    if (!ok) {
      pending_ = Step::kFinishing;
      call_->Finish(&status_, this);
    } else if (done == Step::kReading) {
      return &message_;
    }
  }
}

}  // namespace gammad
