// Between the protocol's messages and the sampler's types, for both sides.
#ifndef GAMMAD_PROTO_CONVERT_H_
#define GAMMAD_PROTO_CONVERT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gammad/v1/sampler.pb.h"
#include "grpcpp/support/status.h"
#include "kernels/work/work.h"
#include "proto/operands.h"

namespace gammad {

// Checks the message, and draws a seed if it has none. `arrays` are the
// operands that come beside it.
absl::StatusOr<Work> FromProto(const v1::Spec& message,
                               std::span<const ArrayName> arrays = {});
v1::Spec ToProto(const Work& work);

inline std::vector<std::string> DevicesOf(const v1::Spec& message) {
  return {message.devices().begin(), message.devices().end()};
}

// Keeps gRPC initialised until the process ends. Its shutdown, which the last
// server or channel would otherwise start, can wait ten seconds for a poller.
void KeepGrpcAlive();

// Abseil and gRPC number their codes alike.
inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string{status.message()}};
}
inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

}  // namespace gammad

#endif  // GAMMAD_PROTO_CONVERT_H_
