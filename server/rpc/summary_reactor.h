// The calls that return one small reply about many samples. They parse their
// own requests, since gRPC answers a malformed one with a bare UNIMPLEMENTED.

#ifndef GAMMAD_SERVER_RPC_SUMMARY_REACTOR_H_
#define GAMMAD_SERVER_RPC_SUMMARY_REACTOR_H_

#include "common/status_macros.h"
#include "common/suspect_period.h"
#include "grpcpp/support/server_callback.h"
#include "proto/convert.h"
#include "proto/summaries.h"
#include "server/pool/summary_task.h"
#include "server/rpc/call.h"
#include "server/rpc/requests.h"
#include "server/rpc/wire.h"

namespace gammad {

// Covers a histogram's edges and counts, or the moments that wait to be merged.
template <typename Request>
uint64_t StateBytes(const Request&) {
  return 512 << 10;
}

// A tally's slots are held as a sum and as a reply.
inline uint64_t StateBytes(const v1::TallyRequest& request) {
  return 2 * sizeof(SlotTotal) *
         (kCoarseSlots +
          std::min<uint64_t>(request.firsts_size(), kMostWindows) *
              kWindowSlots);
}

// Finishes when its task ends, so the task never outlives the call.
template <typename Request, typename Response>
class SummaryReactor final : public grpc::ServerUnaryReactor {
 public:
  SummaryReactor(CallRegistry& registry, grpc::CallbackServerContext* context,
                 const char* method, const grpc::ByteBuffer& request,
                 grpc::ByteBuffer& reply)
      : call_(registry, context, method) {
    if (const absl::Status status = Submit(request, reply); !status.ok())
      End(status);
  }

  void OnCancel() override {
    call_.pool().scheduler().Cancel(task_.get(), call_.WhyCancelled());
  }

  void OnDone() override {
    call_.Close();
    delete this;
  }

 private:
  absl::Status Submit(grpc::ByteBuffer bytes, grpc::ByteBuffer& reply) {
    Pool& pool = call_.pool();
    GAMMAD_RETURN_IF_ERROR(call_.Admit());
    GAMMAD_ASSIGN_OR_RETURN(const auto request, Decode<Request>(bytes));
    GAMMAD_ASSIGN_OR_RETURN(const Work work, FromProto(request.spec()));
    GAMMAD_RETURN_IF_ERROR(CheckSummary(work));
    GAMMAD_ASSIGN_OR_RETURN(Selection selection,
                            Select(pool, request.spec(), work));
    GAMMAD_ASSIGN_OR_RETURN(
        charge_,
        pool.admission().Reserve(
            call_.tenant(), StateBytes(request) + sizeof(double) * work.width));
    GAMMAD_ASSIGN_OR_RETURN(const auto sum, ReadQuestion(request, work));
    task_ = std::make_shared<SummaryTask>(
        sum, [this, &own = *sum, &reply](const absl::Status& status) {
          End(status.ok() ? Reply(own, reply) : status);
        });
    call_.Describe(work);
    call_.Submit(task_, work.range(), std::move(selection));
    call_.StopWith([&pool, weak = std::weak_ptr(task_)](absl::Status why) {
      if (const auto task = weak.lock())
        pool.scheduler().Cancel(task.get(), std::move(why));
    });
    return absl::OkStatus();
  }

  template <typename Sum>
  absl::Status Reply(const Sum& sum, grpc::ByteBuffer& reply) {
    Response response;
    const auto is_gpu = [](const std::string& id) { return id != "cpu:0"; };
    if (std::ranges::any_of(sum.devices(), is_gpu)) {
      response.set_time_micros(absl::ToUnixMicros(DaemonTime()));
      // One that was found since the task ended would not cover that time.
      for (const Fault& fault : call_.pool().scheduler().faults().List()) {
        if (fault.found > started_ && sum.devices().contains(fault.device))
          return Tainted(fault.device,
                         SuspectPeriod(fault.suspect_from, fault.found));
      }
    }
    response.set_seed(sum.work().seed);
    response.set_algorithm(kAlgorithmVersion);
    WriteReply(sum, response);
    response.mutable_devices()->Add(sum.devices().begin(), sum.devices().end());
    reply = Encode(response);
    return absl::OkStatus();
  }

  void End(const absl::Status& status) {
    charge_.reset();
    call_.Conclude(status);
    // A reply that cannot be sent would keep the call's place.
    call_.SetWaitingForClient(true);
    Finish(ToGrpc(status));
  }

  const absl::Time started_ = DaemonTime();
  Call call_;
  Reservation charge_;
  std::shared_ptr<Task> task_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SUMMARY_REACTOR_H_
