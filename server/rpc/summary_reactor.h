// The calls that return one small reply about many samples. They parse their
// own requests, since gRPC answers a malformed one with a bare UNIMPLEMENTED.

#ifndef GAMMAD_SERVER_RPC_SUMMARY_REACTOR_H_
#define GAMMAD_SERVER_RPC_SUMMARY_REACTOR_H_

#include "common/status_macros.h"
#include "common/suspect_period.h"
#include "grpcpp/support/server_callback.h"
#include "proto/convert.h"
#include "proto/summaries.h"
#include "server/pool/model_summary_task.h"
#include "server/pool/summary_task.h"
#include "server/rpc/call.h"
#include "server/rpc/passes.h"
#include "server/rpc/requests.h"
#include "server/rpc/wire.h"

namespace gammad {

// Finishes when its last task ends.
template <typename Request, typename Response>
class SummaryReactor final : public grpc::ServerUnaryReactor {
 public:
  SummaryReactor(CallRegistry& registry, grpc::CallbackServerContext* context,
                 const char* method, const grpc::ByteBuffer& request,
                 grpc::ByteBuffer& reply)
      : call_(registry, context, method), reply_(reply) {
    GoOn(Begin(request));
  }

  void OnCancel() override { running_->Stop(call_.WhyCancelled()); }

  void OnDone() override {
    call_.Close();
    delete this;
  }

 private:
  // The task of the present pass. It may outlive the call.
  class Running {
   public:
    explicit Running(Scheduler& scheduler) : scheduler_(scheduler) {}

    void Stop(const absl::Status& why) { Update(nullptr, why); }
    // After it has been submitted.
    void Add(const std::shared_ptr<Task>& task) {
      Update(task, absl::OkStatus());
    }

   private:
    // A short pass ends, and the next is added, before its own Add.
    void Update(const std::shared_ptr<Task>& task, const absl::Status& why) {
      absl::ReleasableMutexLock lock(&mutex_);
      if (task) tasks_.push_back(task);
      why_.Update(why);
      if (why_.ok()) return;
      const auto stopped = std::pair(tasks_, why_);
      lock.Release();
      for (const std::weak_ptr<Task>& weak : stopped.first) {
        if (const auto one = weak.lock())
          scheduler_.Cancel(one.get(), stopped.second);
      }
    }

    Scheduler& scheduler_;
    absl::Mutex mutex_;
    std::vector<std::weak_ptr<Task>> tasks_ ABSL_GUARDED_BY(mutex_);
    absl::Status why_ ABSL_GUARDED_BY(mutex_);
  };

  absl::Status Begin(grpc::ByteBuffer bytes) {
    Pool& pool = call_.pool();
    GAMMAD_RETURN_IF_ERROR(call_.Admit());
    GAMMAD_ASSIGN_OR_RETURN(const auto request, Decode<Request>(bytes));
    GAMMAD_ASSIGN_OR_RETURN(work_, call_.WorkOf(request.spec()));
    GAMMAD_RETURN_IF_ERROR(CheckSummary(work_));
    GAMMAD_ASSIGN_OR_RETURN(selection_, Select(pool, request.spec(), work_));
    GAMMAD_ASSIGN_OR_RETURN(
        charge_, pool.admission().Reserve(
                     call_.tenant(),
                     StateBytes(request) + sizeof(double) * work_.width));
    GAMMAD_ASSIGN_OR_RETURN(model_,
                            call_.ShareFor(request.spec(), work_, selection_));
    GAMMAD_RETURN_IF_ERROR(passes_.Read(request, work_));
    call_.Describe(work_);
    call_.StopWith(std::bind_front(&Running::Stop, running_));
    return absl::OkStatus();
  }

  // Starts the next pass, or ends the call. Either may delete this.
  void GoOn(const absl::Status& status) {
    if (!status.ok()) return End(status);
    const absl::StatusOr<std::shared_ptr<Accumulator>> sum = passes_.Next();
    if (!sum.ok()) return End(sum.status());
    if (*sum == nullptr) return End(Reply());
    const auto on_end = std::bind_front(&SummaryReactor::GoOn, this);
    std::shared_ptr<Task> task;
    if (model_) {
      ModelSlices slices = model_->slices;
      slices.work = (*sum)->work();
      task = std::make_shared<ModelSummaryTask>(
          call_.pool().scheduler(), std::move(slices), *sum, on_end);
    } else {
      task = std::make_shared<SummaryTask>(*sum, on_end);
    }
    const std::shared_ptr<Running> running = running_;
    call_.Submit(task, (*sum)->work().range(), selection_);
    running->Add(task);
  }

  absl::Status Reply() {
    const std::set<std::string>& devices = passes_.devices();
    Response response;
    const auto is_gpu = [](const std::string& id) { return id != "cpu:0"; };
    if (std::ranges::any_of(devices, is_gpu)) {
      response.set_time_micros(absl::ToUnixMicros(DaemonTime()));
      // One that was found since the task ended would not cover that time.
      for (const Fault& fault : call_.pool().scheduler().faults().List()) {
        if (fault.found > started_ && devices.contains(fault.device))
          return Tainted(fault.device,
                         SuspectPeriod(fault.suspect_from, fault.found));
      }
    }
    response.set_seed(work_.seed);
    response.set_dtype(ToProto(work_.dtype));
    response.set_algorithm(kAlgorithmVersion);
    passes_.Write(response);
    response.mutable_devices()->Add(devices.begin(), devices.end());
    reply_ = Encode(response);
    return absl::OkStatus();
  }

  void End(const absl::Status& status) {
    charge_.reset();
    model_.reset();
    call_.Conclude(status);
    // A reply that cannot be sent would keep the call's place.
    call_.SetWaitingForClient(true);
    Finish(ToGrpc(status));
  }

  const absl::Time started_ = DaemonTime();
  Call call_;
  grpc::ByteBuffer& reply_;
  const std::shared_ptr<Running> running_ =
      std::make_shared<Running>(call_.pool().scheduler());
  Work work_;
  Selection selection_;
  Reservation charge_;
  std::optional<ModelShare> model_;
  Passes<Request> passes_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_SUMMARY_REACTOR_H_
