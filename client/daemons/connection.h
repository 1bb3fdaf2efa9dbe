#ifndef GAMMAD_CLIENT_DAEMONS_CONNECTION_H_
#define GAMMAD_CLIENT_DAEMONS_CONNECTION_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/daemons/channel.h"
#include "common/status_macros.h"
#include "gammad/cancellation.h"
#include "proto/convert.h"
#include "proto/headers.h"

namespace gammad {

inline constexpr absl::string_view kNoReply = "no reply in 10 seconds";

class Ledger;

// A daemon as one caller uses it. Internal to the library.
struct Connection {
  const Address& address() const { return channel->address(); }
  v1::Sampler::Stub& stub() const { return channel->stub(); }

  std::shared_ptr<grpc::ClientContext> NewContext(
      const RequestTag& tag = {}) const;

  // ListDevices, tried once. A timeout is UNAVAILABLE, with kNoReply.
  absl::StatusOr<v1::ListDevicesResponse> Greet() const;

  // Makes sure that the daemon has the work's model, if that is too large for a
  // request. It comes before each ToProto.
  absl::Status Offer(const Work& work) const;

  std::shared_ptr<const Channel> channel;
  std::shared_ptr<Cancellation> cancellation;  // May be null.
  Ledger* ledger = nullptr;  // The client's. Only a greeting needs none.
};

// With this library's fingerprint.
v1::Spec ToProto(const Work& work, const std::vector<std::string>& devices,
                 bool resumed);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DAEMONS_CONNECTION_H_
