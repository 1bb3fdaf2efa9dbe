#include "cli/run/health.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "common/stopwatch.h"
#include "grpc/grpc.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpcpp/create_channel.h"

namespace gammad::launcher {
namespace {

namespace health = grpc::health::v1;

// On a new channel, which has no back-off to wait out.
bool IsServing(const Address& daemon) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  const auto stub = health::Health::NewStub(grpc::CreateCustomChannel(
      daemon.ToGrpcTarget(), grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(10)));
  health::HealthCheckResponse response;
  return stub->Check(&context, {}, &response).ok() &&
         response.status() == health::HealthCheckResponse::SERVING;
}

}  // namespace

absl::StatusOr<Process> StartHealthProbe(const Address& daemon) {
  return Process::Fork([&daemon] {
    grpc_init();  // For good, or each channel's end would shut gRPC down.
    for (const Stopwatch age; !IsServing(daemon);) {
      absl::SleepFor(std::clamp(age.Elapsed() / 4, absl::Milliseconds(10),
                                absl::Milliseconds(500)));
    }
  });
}

}  // namespace gammad::launcher
