// Messages as raw bytes, which lets samples be sent from where they lie.

#ifndef GAMMAD_SERVER_RPC_WIRE_H_
#define GAMMAD_SERVER_RPC_WIRE_H_

#include <array>
#include <string>

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "engine/device.h"
#include "gammad/v1/sampler.pb.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/support/byte_buffer.h"
#include "proto/field_head.h"
#include "server/rpc/requests.h"

namespace gammad {

// gRPC's own limit, which holds for a message both before and after it is
// expanded.
inline constexpr size_t kMostMessageBytes = 4 << 20;

// Expands the bytes if they are compressed, and parses them, all in a few times
// kMostMessageBytes. Empties `bytes`.
absl::Status Decode(grpc::ByteBuffer& bytes,
                    google::protobuf::Message& message);

template <typename Message>
absl::StatusOr<Message> Decode(grpc::ByteBuffer& bytes) {
  Message message;
  GAMMAD_RETURN_IF_ERROR(Decode(bytes, message));
  return message;
}

inline grpc::ByteBuffer Encode(const google::protobuf::Message& message) {
  const grpc::Slice encoded(message.SerializeAsString());
  return {&encoded, 1};
}

// The response with `bytes` at `data` as its last field. gRPC lets go of the
// buffer when it has sent them, which may be after the call is done.
inline grpc::ByteBuffer Encode(const v1::SampleResponse& header,
                               const Buffer& data, size_t bytes) {
  const std::string prefix =
      header.SerializeAsString() +
      FieldHead(v1::SampleResponse::kDataFieldNumber, bytes);
  const std::array slices = {
      grpc::Slice(prefix),
      grpc::Slice(
          data.get(), bytes,
          [](void* held) { delete static_cast<Buffer*>(held); },
          new Buffer(data))};
  return {slices.data(), slices.size()};
}

}  // namespace gammad

#endif  // GAMMAD_SERVER_RPC_WIRE_H_
