#include "client/daemons/connection.h"

#include "absl/time/clock.h"
#include "engine/checks/fingerprint.h"

namespace gammad {

std::shared_ptr<grpc::ClientContext> Connection::NewContext(
    const RequestTag& tag) const {
  struct Watched {
    grpc::ClientContext context;
    const std::function<void()> cancel = [this] { context.TryCancel(); };
  };
  const auto watched = std::make_shared<Watched>();
  channel->Authorize(watched->context);
  if (!tag.key.empty())
    watched->context.AddMetadata(kRequestHeader, tag.ToHeader());
  if (cancellation) cancellation->Watch({watched, &watched->cancel});
  return {watched, &watched->context};
}

absl::StatusOr<v1::ListDevicesResponse> Connection::Greet() const {
  const auto context = NewContext();
  context->set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(10)));
  v1::ListDevicesResponse response;
  const grpc::Status status = stub().ListDevices(context.get(), {}, &response);
  if (status.ok()) return response;
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED)
    return absl::UnavailableError(kNoReply);
  return FromGrpc(status);
}

v1::Spec ToProto(const Work& work, const std::vector<std::string>& devices,
                 bool resumed) {
  v1::Spec message = ToProto(work);
  message.mutable_devices()->Add(devices.begin(), devices.end());
  message.set_resumed(resumed);
  message.set_distribution_fingerprint(Fingerprint(work));
  return message;
}

}  // namespace gammad
