// Between the protocol's messages and the sampler's types, for both sides.
//
// Any distribution goes by name, with its parameters in maps. Gamma also has
// fields of its own, which the daemon reads and the library does not write.
#ifndef GAMMAD_PROTO_CONVERT_H_
#define GAMMAD_PROTO_CONVERT_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gammad/v1/sampler.pb.h"
#include "grpcpp/support/status.h"
#include "kernels/work/work.h"

namespace gammad {

struct ArrayName {
  absl::string_view text;
  bool in_gamma_field;
};

struct NamedArray {
  ArrayName name;
  absl::string_view bytes;
};

// The arrays that are not empty. The results point into the message.
std::vector<NamedArray> ArraysIn(const v1::SampleEachRequest& message);
std::vector<ArrayName> ArraysIn(const v1::RingSetup& message);

// Checks the message, and draws a seed if it has none. `arrays` are the
// operands that come beside it, and `kept` is the model of its digest.
absl::StatusOr<Work> FromProto(
    const v1::Spec& message, std::span<const ArrayName> arrays = {},
    std::shared_ptr<const model::Program> kept = nullptr);
v1::Spec ToProto(const Work& work);

inline v1::Dtype ToProto(Dtype dtype) {
  return static_cast<v1::Dtype>(v1::DTYPE_F64 + static_cast<int>(dtype));
}

// Says which operands are arrays.
void WriteArrayNames(const Work& work, v1::RingSetup& message);

// The work that the message is of, with only those arrays that travel an
// element for each sample. It tells their layout, and is not to be run.
Work WithoutBroadcasts(Work work, const v1::Spec& message);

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
