#include "server/rpc/service.h"

#include "engine/checks/fingerprint.h"
#include "gammad/v1/sampler.grpc.pb.h"
#include "server/rpc/descriptor_reserve.h"
#include "server/rpc/exempt_call.h"
#include "server/rpc/streaming_calls.h"
#include "server/rpc/summary_reactor.h"

namespace gammad {
namespace {

void DescribeDevice(const DeviceStatus& status,
                    const std::vector<Fault>& faults, v1::Device& device) {
  device.set_id(status.info->id);
  device.set_backend(status.info->backend);
  device.set_name(status.info->name);
  device.set_state(status.healthy ? v1::DEVICE_STATE_HEALTHY
                                  : v1::DEVICE_STATE_QUARANTINED);
  device.set_reason(status.reason);
  if (status.healthy) device.set_conversions(NameOf(status.conversions));
  device.set_uuid(status.info->uuid);
  device.set_pci_address(status.info->pci_address);
  device.set_driver(status.info->driver);
  device.set_load(status.Load());
  for (const Fault& fault : faults) {
    if (fault.device != status.info->id) continue;
    device.set_seconds_since_mismatch(
        absl::ToDoubleSeconds(DaemonTime() - fault.found));
  }
}

void DescribeNode(Pool& pool, v1::ListDevicesResponse& node) {
  const std::vector<DeviceStatus> statuses = pool.scheduler().Statuses();
  const std::vector<Fault> faults = pool.scheduler().faults().List();
  Describe(faults, *node.mutable_faults());
  for (const DeviceStatus& status : statuses) {
    DescribeDevice(status, faults, *node.add_devices());
    if (status.info->is_gpu() && !status.healthy) node.set_degraded(true);
  }
  node.set_serving(pool.Serving() && HasRoomForConnection());
  node.set_fingerprint(GammaFingerprint());
  node.set_lanes(pool.Lanes());
  node.set_version(GAMMAD_VERSION);
  node.add_algorithms(kAlgorithmVersion);
  node.set_memory_used(pool.admission().used().memory);
  node.set_memory_budget(pool.admission().total().memory);
}

using Sampler = v1::Sampler;
using ServiceBase = Sampler::WithRawCallbackMethod_Sample<
    Sampler::WithRawCallbackMethod_SampleEach<
        Sampler::WithRawCallbackMethod_OpenRing<
            Sampler::WithRawCallbackMethod_Moments<
                Sampler::WithRawCallbackMethod_Histogram<
                    Sampler::WithRawCallbackMethod_Tally<
                        Sampler::WithRawCallbackMethod_ListDevices<
                            Sampler::WithRawCallbackMethod_WatchFaults<
                                Sampler::WithRawCallbackMethod_Quantiles<
                                    Sampler::WithRawCallbackMethod_KeepModel<
                                        Sampler::Service>>>>>>>>>>;

class SamplerService final : public ServiceBase {
 public:
  using Context = grpc::CallbackServerContext;

  SamplerService(CallRegistry& registry, LeaseServer& leases)
      : registry_(registry), leases_(leases) {}

  RawWriteReactor* Sample(Context* context,
                          const grpc::ByteBuffer* request) override {
    return StartSample(registry_, context, *request);
  }

  RawBidiReactor* SampleEach(Context* context) override {
    return StartSampleEach(registry_, context);
  }

  RawBidiReactor* OpenRing(Context* context) override {
    return StartRing(registry_, leases_, context);
  }

  grpc::ServerUnaryReactor* Moments(Context* context,
                                    const grpc::ByteBuffer* request,
                                    grpc::ByteBuffer* reply) override {
    return new SummaryReactor<v1::MomentsRequest, v1::MomentsResponse>(
        registry_, context, "Moments", *request, *reply);
  }

  grpc::ServerUnaryReactor* Histogram(Context* context,
                                      const grpc::ByteBuffer* request,
                                      grpc::ByteBuffer* reply) override {
    return new SummaryReactor<v1::HistogramRequest, v1::HistogramResponse>(
        registry_, context, "Histogram", *request, *reply);
  }

  grpc::ServerUnaryReactor* Tally(Context* context,
                                  const grpc::ByteBuffer* request,
                                  grpc::ByteBuffer* reply) override {
    return new SummaryReactor<v1::TallyRequest, v1::TallyResponse>(
        registry_, context, "Tally", *request, *reply);
  }

  grpc::ServerUnaryReactor* Quantiles(Context* context,
                                      const grpc::ByteBuffer* request,
                                      grpc::ByteBuffer* reply) override {
    return new SummaryReactor<v1::QuantilesRequest, v1::QuantilesResponse>(
        registry_, context, "Quantiles", *request, *reply);
  }

  RawBidiReactor* KeepModel(Context* context) override {
    return StartKeepModel(registry_, context);
  }

  RawWriteReactor* WatchFaults(Context* context,
                               const grpc::ByteBuffer* request) override {
    return StartWatchFaults(registry_, context, *request);
  }

  grpc::ServerUnaryReactor* ListDevices(Context* context,
                                        const grpc::ByteBuffer* request,
                                        grpc::ByteBuffer* reply) override {
    return AnswerExemptCall<v1::ListDevicesRequest, v1::ListDevicesResponse>(
        registry_, context, "ListDevices", *request, *reply,
        [this](const Caller&, const auto&, v1::ListDevicesResponse& node) {
          DescribeNode(registry_.pool(), node);
          node.set_descriptor_socket(leases_.abstract_name());
          return absl::OkStatus();
        });
  }

 private:
  CallRegistry& registry_;
  LeaseServer& leases_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewSamplerService(CallRegistry& registry,
                                                 LeaseServer& leases) {
  return std::make_unique<SamplerService>(registry, leases);
}

}  // namespace gammad
