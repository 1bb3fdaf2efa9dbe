// The channel to one daemon. Internal to the library.

#ifndef GAMMAD_CLIENT_CONNECTION_H_
#define GAMMAD_CLIENT_CONNECTION_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "client/client.h"
#include "client/retry.h"
#include "common/address.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "gammad/v1/sampler.grpc.pb.h"
#include "proto/convert.h"

namespace gammad {

class Connection {
 public:
  static absl::StatusOr<std::shared_ptr<const Connection>> Open(
      ClientOptions options);

  Connection(Address address, ClientOptions options, std::string token);

  const Address& address() const { return address_; }
  v1::Sampler::Stub& stub() const { return *stub_; }
  Retry NewRetry() const { return Retry(options_.retry_for); }

  // With the token, as its file had it at most a second ago.
  std::unique_ptr<grpc::ClientContext> NewContext() const;

  // Makes a unary call, again after each failure that may pass.
  template <typename Method, typename Request, typename Response>
  absl::Status Call(Method method, const Request& request,
                    Response& response) const {
    for (Retry retry = NewRetry();;) {
      const grpc::Status status =
          (stub().*method)(NewContext().get(), request, &response);
      if (status.ok()) return absl::OkStatus();
      GAMMAD_RETURN_IF_ERROR(retry.Pause(FromGrpc(status)));
    }
  }

  // ListDevices, tried once.
  absl::StatusOr<v1::ListDevicesResponse> Greet() const;

  // DATA_LOSS if one of the devices has proved faulty since `age` started. The
  // daemon fails running calls itself; this covers work that spans several.
  absl::Status CheckMakers(const std::set<std::string>& devices,
                           const Stopwatch& age) const;

 private:
  const Address address_;
  const ClientOptions options_;
  std::unique_ptr<v1::Sampler::Stub> stub_;
  mutable absl::Mutex mutex_;
  mutable std::string token_ ABSL_GUARDED_BY(mutex_);
  mutable Stopwatch token_age_ ABSL_GUARDED_BY(mutex_);
};

v1::Spec ToProto(const Spec& spec, const std::vector<std::string>& devices);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_CONNECTION_H_
