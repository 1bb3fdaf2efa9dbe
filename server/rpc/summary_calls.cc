#include "server/rpc/summary_calls.h"

#include "common/status_macros.h"
#include "common/suspect_period.h"
#include "kernels/binning.h"
#include "kernels/moments.h"
#include "proto/convert.h"
#include "server/pool/counting_task.h"
#include "server/pool/moments_task.h"
#include "server/rpc/requests.h"
#include "server/rpc/wire.h"

namespace gammad {
namespace {

bool IsGpu(const std::string& id) { return id != "cpu:0"; }

void Report(const MomentsOutcome& outcome, v1::MomentsResponse& response) {
  const Moments moments = MomentsOf(outcome.state.Root());
  response.set_count(moments.count);
  response.set_zeros(moments.zeros);
  response.set_infinities(moments.infinities);
  if (moments.mean) response.set_mean(*moments.mean);
  if (moments.variance) response.set_variance(*moments.variance);
  if (moments.skewness) response.set_skewness(*moments.skewness);
  if (moments.excess_kurtosis)
    response.set_excess_kurtosis(*moments.excess_kurtosis);
  if (moments.min) response.set_min(*moments.min);
  if (moments.max) response.set_max(*moments.max);
  for (const Node& node : outcome.state.nodes())
    *response.add_state() = ToProto(node);
}

void Report(const HistogramOutcome& outcome, v1::HistogramResponse& response) {
  response.set_below(outcome.counts.front());
  response.mutable_counts()->Add(outcome.counts.begin() + 1,
                                 outcome.counts.end() - 1);
  response.set_above(outcome.counts.back());
}

void Report(const TallyOutcome& outcome, v1::TallyResponse& response) {
  ToProto(outcome.sum.totals(), response);
}

template <typename OnEnd>
absl::StatusOr<std::shared_ptr<Task>> NewTask(const v1::MomentsRequest&,
                                              const KernelJob& job,
                                              OnEnd on_end) {
  return std::make_shared<MomentsTask>(job, on_end);
}

template <typename OnEnd>
absl::StatusOr<std::shared_ptr<Task>> NewTask(
    const v1::HistogramRequest& request, const KernelJob& job, OnEnd on_end) {
  GAMMAD_ASSIGN_OR_RETURN(
      auto binning,
      MakeBinning(std::span(request.edges().data(), request.edges().size())));
  return std::make_shared<CountingTask<HistogramOutcome>>(
      job, HistogramOutcome(std::move(binning)), on_end);
}

template <typename OnEnd>
absl::StatusOr<std::shared_ptr<Task>> NewTask(const v1::TallyRequest& request,
                                              const KernelJob& job,
                                              OnEnd on_end) {
  GAMMAD_ASSIGN_OR_RETURN(const TallyPlan plan, FromProto(request));
  return std::make_shared<CountingTask<TallyOutcome>>(job, TallyOutcome(plan),
                                                      on_end);
}

// Covers a histogram's edges and counts, or the moments that wait to be merged.
template <typename Request>
uint64_t StateBytes(const Request&) {
  return 512 << 10;
}

// A tally's slots are held as a sum and as a reply.
uint64_t StateBytes(const v1::TallyRequest& request) {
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
    GAMMAD_ASSIGN_OR_RETURN(
        task_, NewTask(request, JobFor(work),
                       // The job points into the work's row.
                       [this, work, &reply](const auto& outcome) {
                         End(outcome.ok() ? Reply(work, *outcome, reply)
                                          : outcome.status());
                       }));
    pool.scheduler().Submit(task_, {work.offset, work.count},
                            std::move(selection), call_.tenant());
    return absl::OkStatus();
  }

  template <typename Outcome>
  absl::Status Reply(const Work& work, const Outcome& outcome,
                     grpc::ByteBuffer& reply) {
    Response response;
    if (std::ranges::any_of(outcome.devices, IsGpu)) {
      response.set_time_micros(absl::ToUnixMicros(DaemonTime()));
      // One that was found since the task ended would not cover that time.
      for (const Fault& fault : call_.pool().scheduler().faults().List()) {
        if (fault.found > started_ && outcome.devices.contains(fault.device))
          return Tainted(fault.device,
                         SuspectPeriod(fault.suspect_from, fault.found));
      }
    }
    response.set_seed(work.seed);
    response.set_algorithm(kAlgorithmVersion);
    Report(outcome, response);
    response.mutable_devices()->Add(outcome.devices.begin(),
                                    outcome.devices.end());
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

}  // namespace

grpc::ServerUnaryReactor* StartMoments(CallRegistry& registry,
                                       grpc::CallbackServerContext* context,
                                       const grpc::ByteBuffer& request,
                                       grpc::ByteBuffer& reply) {
  return new SummaryReactor<v1::MomentsRequest, v1::MomentsResponse>(
      registry, context, "Moments", request, reply);
}

grpc::ServerUnaryReactor* StartHistogram(CallRegistry& registry,
                                         grpc::CallbackServerContext* context,
                                         const grpc::ByteBuffer& request,
                                         grpc::ByteBuffer& reply) {
  return new SummaryReactor<v1::HistogramRequest, v1::HistogramResponse>(
      registry, context, "Histogram", request, reply);
}

grpc::ServerUnaryReactor* StartTally(CallRegistry& registry,
                                     grpc::CallbackServerContext* context,
                                     const grpc::ByteBuffer& request,
                                     grpc::ByteBuffer& reply) {
  return new SummaryReactor<v1::TallyRequest, v1::TallyResponse>(
      registry, context, "Tally", request, reply);
}

}  // namespace gammad
