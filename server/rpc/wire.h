// Messages as raw bytes, which lets samples be sent from where they lie.

#ifndef GAMMAD_SERVER_RPC_WIRE_H_
#define GAMMAD_SERVER_RPC_WIRE_H_

#include <array>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/device.h"
#include "gammad/v1/sampler.pb.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/rpc/requests.h"

namespace gammad {

// Empties `bytes`.
template <typename Message>
absl::StatusOr<Message> Decode(grpc::ByteBuffer& bytes) {
  Message message;
  if (!grpc::SerializationTraits<Message>::Deserialize(&bytes, &message).ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the request is not a ", message.GetTypeName()));
  }
  GAMMAD_RETURN_IF_ERROR(CheckFieldsAreKnown(message));
  return message;
}

// The response with `bytes` at `data` as its last field. gRPC lets go of the
// buffer when it has sent them, which may be after the call is done.
inline grpc::ByteBuffer Encode(const v1::SampleResponse& header,
                               const Buffer& data, size_t bytes) {
  std::string prefix = header.SerializeAsString();
  {
    google::protobuf::io::StringOutputStream stream(&prefix);
    google::protobuf::io::CodedOutputStream coded(&stream);
    constexpr uint32_t kLengthDelimited = 2;
    coded.WriteTag(v1::SampleResponse::kDataFieldNumber << 3 |
                   kLengthDelimited);
    coded.WriteVarint64(bytes);
  }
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
