#include "server/rpc/summary_calls.h"

#include "common/status_macros.h"
#include "kernels/binning.h"
#include "kernels/moments.h"
#include "proto/convert.h"
#include "server/pool/histogram_task.h"
#include "server/pool/moments_task.h"
#include "server/rpc/requests.h"

namespace gammad {
namespace {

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

template <typename OnEnd>
absl::StatusOr<std::shared_ptr<Task>> NewTask(const v1::MomentsRequest&,
                                              const Job& job, OnEnd on_end) {
  return std::make_shared<MomentsTask>(job, on_end);
}

template <typename OnEnd>
absl::StatusOr<std::shared_ptr<Task>> NewTask(
    const v1::HistogramRequest& request, const Job& job, OnEnd on_end) {
  GAMMAD_ASSIGN_OR_RETURN(
      auto binning,
      MakeBinning(std::span(request.edges().data(), request.edges().size())));
  return std::make_shared<HistogramTask>(job, std::move(binning), on_end);
}

// Finishes when its task ends, so the task never outlives the call.
class SummaryReactor final : public grpc::ServerUnaryReactor {
 public:
  template <typename Request, typename Response>
  SummaryReactor(Gate& gate, grpc::CallbackServerContext* context,
                 const char* method, const Request& request, Response& response)
      : call_(gate, context, method) {
    if (const absl::Status status = Submit(request, response); !status.ok())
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
  template <typename Request, typename Response>
  absl::Status Submit(const Request& request, Response& response) {
    // Covers a histogram's edges and counts, or the moments that wait to be
    // merged.
    constexpr uint64_t kStateBytes = 512 << 10;
    Pool& pool = call_.pool();
    GAMMAD_RETURN_IF_ERROR(call_.Admit());
    GAMMAD_ASSIGN_OR_RETURN(const Spec spec, FromProto(request.spec()));
    GAMMAD_ASSIGN_OR_RETURN(Selection selection, Select(pool, request.spec()));
    GAMMAD_ASSIGN_OR_RETURN(
        charge_, pool.admission().Reserve(call_.tenant(), kStateBytes));
    response.set_seed(spec.seed);
    response.set_algorithm(kAlgorithmVersion);
    GAMMAD_ASSIGN_OR_RETURN(
        task_,
        NewTask(request, MakeJob(spec), [this, &response](const auto& outcome) {
          if (outcome.ok()) {
            Report(*outcome, response);
            response.mutable_devices()->Add(outcome->devices.begin(),
                                            outcome->devices.end());
          }
          End(outcome.status());
        }));
    pool.scheduler().Submit(task_, {spec.offset, spec.count},
                            std::move(selection), call_.tenant());
    return absl::OkStatus();
  }

  void End(const absl::Status& status) {
    charge_.reset();
    call_.Conclude(status);
    Finish(ToGrpc(status));
  }

  Call call_;
  Grant charge_;
  std::shared_ptr<Task> task_;
};

}  // namespace

grpc::ServerUnaryReactor* StartSummary(Gate& gate,
                                       grpc::CallbackServerContext* context,
                                       const v1::MomentsRequest& request,
                                       v1::MomentsResponse& response) {
  return new SummaryReactor(gate, context, "Moments", request, response);
}

grpc::ServerUnaryReactor* StartSummary(Gate& gate,
                                       grpc::CallbackServerContext* context,
                                       const v1::HistogramRequest& request,
                                       v1::HistogramResponse& response) {
  return new SummaryReactor(gate, context, "Histogram", request, response);
}

}  // namespace gammad
