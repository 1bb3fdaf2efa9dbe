#include "server/rpc/service.h"

#include <utility>

#include "common/status_macros.h"
#include "gammad/v1/sampler.grpc.pb.h"
#include "kernels/moments.h"
#include "proto/convert.h"
#include "server/pool/moments_task.h"
#include "server/rpc/sample_reactor.h"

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
  if (moments.excess_kurtosis) {
    response.set_excess_kurtosis(*moments.excess_kurtosis);
  }
  if (moments.min) response.set_min(*moments.min);
  if (moments.max) response.set_max(*moments.max);
  for (const Node& node : outcome.state.nodes())
    *response.add_state() = ToProto(node);
  response.mutable_devices()->Add(outcome.devices.begin(),
                                  outcome.devices.end());
}

// Finishes when its task ends, so the task never outlives the call.
class MomentsReactor final : public grpc::ServerUnaryReactor {
 public:
  MomentsReactor(Pool& pool, const v1::MomentsRequest& request,
                 v1::MomentsResponse& response)
      : pool_(pool) {
    const absl::Status status = Submit(request.spec(), response);
    if (!status.ok()) Finish(ToGrpc(status));
  }

  void OnCancel() override {
    pool_.scheduler().Cancel(task_.get(),
                             absl::CancelledError("the call was cancelled"));
  }

  void OnDone() override { delete this; }

 private:
  absl::Status Submit(const v1::Spec& message, v1::MomentsResponse& response) {
    GAMMAD_ASSIGN_OR_RETURN(const Spec spec, FromProto(message));
    GAMMAD_ASSIGN_OR_RETURN(
        Selection selection,
        pool_.Select({message.devices().begin(), message.devices().end()}));
    response.set_seed(spec.seed);
    response.set_algorithm(kAlgorithmVersion);
    task_ = std::make_shared<MomentsTask>(
        MakeJob(spec),
        [this, &response](const absl::StatusOr<MomentsOutcome>& outcome) {
          if (outcome.ok()) Report(*outcome, response);
          Finish(ToGrpc(outcome.status()));
        });
    pool_.scheduler().Submit(task_, {spec.offset, spec.count},
                             std::move(selection));
    return absl::OkStatus();
  }

  Pool& pool_;
  std::shared_ptr<Task> task_;
};

void Describe(const DeviceStatus& status, v1::Device& device) {
  device.set_id(status.info->id);
  device.set_backend(status.info->backend);
  device.set_name(status.info->name);
  device.set_state(status.healthy ? v1::DEVICE_STATE_HEALTHY
                                  : v1::DEVICE_STATE_QUARANTINED);
  device.set_reason(status.reason);
  if (status.healthy) device.set_conversions(NameOf(status.conversions));
  device.set_uuid(status.info->uuid);
  device.set_pci_address(status.info->pci_address);
}

using ServiceBase = v1::Sampler::WithRawCallbackMethod_Sample<
    v1::Sampler::WithCallbackMethod_Moments<
        v1::Sampler::WithCallbackMethod_ListDevices<v1::Sampler::Service>>>;

class SamplerService final : public ServiceBase {
 public:
  explicit SamplerService(Pool& pool) : pool_(pool) {}

  grpc::ServerWriteReactor<grpc::ByteBuffer>* Sample(
      grpc::CallbackServerContext*, const grpc::ByteBuffer* request) override {
    return StartSample(pool_, *request);
  }

  grpc::ServerUnaryReactor* Moments(grpc::CallbackServerContext*,
                                    const v1::MomentsRequest* request,
                                    v1::MomentsResponse* response) override {
    return new MomentsReactor(pool_, *request, *response);
  }

  grpc::ServerUnaryReactor* ListDevices(
      grpc::CallbackServerContext* context, const v1::ListDevicesRequest*,
      v1::ListDevicesResponse* response) override {
    for (const DeviceStatus& status : pool_.scheduler().Statuses()) {
      Describe(status, *response->add_devices());
      if (status.info->is_gpu() && !status.healthy)
        response->set_degraded(true);
    }
    response->set_version(GAMMAD_VERSION);
    response->add_algorithms(kAlgorithmVersion);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }

 private:
  Pool& pool_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewSamplerService(Pool& pool) {
  return std::make_unique<SamplerService>(pool);
}

}  // namespace gammad
