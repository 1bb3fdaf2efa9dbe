// The channel to one daemon. Internal to the library.
#ifndef GAMMAD_CLIENT_CONNECTION_H_
#define GAMMAD_CLIENT_CONNECTION_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/retry.h"
#include "common/address.h"
#include "common/status_macros.h"
#include "gammad/v1/sampler.grpc.pb.h"
#include "proto/convert.h"

namespace gammad {

class Connection {
 public:
  static absl::StatusOr<std::shared_ptr<const Connection>> Open(
      const ClientOptions& options);

  Connection(const Address& address, absl::Duration retry_for);

  v1::Sampler::Stub& stub() const { return *stub_; }
  Retry NewRetry() const { return Retry(retry_for_); }

  // Makes a unary call, again after each failure that may pass.
  template <typename Method, typename Request, typename Response>
  absl::Status Call(Method method, const Request& request,
                    Response& response) const {
    for (Retry retry = NewRetry();;) {
      grpc::ClientContext context;
      const grpc::Status status =
          (stub().*method)(&context, request, &response);
      if (status.ok()) return absl::OkStatus();
      GAMMAD_RETURN_IF_ERROR(retry.Pause(FromGrpc(status)));
    }
  }

 private:
  absl::Duration retry_for_;
  std::unique_ptr<v1::Sampler::Stub> stub_;
};

v1::Spec ToProto(const Spec& spec, const std::vector<std::string>& devices);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_CONNECTION_H_
