// Messages as raw bytes, which spares their large fields a copy. Internal to
// the library.
#ifndef GAMMAD_CLIENT_TRANSPORT_RAW_MESSAGES_H_
#define GAMMAD_CLIENT_TRANSPORT_RAW_MESSAGES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gammad/v1/sampler.pb.h"
#include "grpcpp/support/byte_buffer.h"

namespace gammad {

// Parses a SampleResponse into `header`, all but its data. That goes to the
// start of room(its size), and is returned. DATA_LOSS if it does not fit.
absl::StatusOr<std::span<const std::byte>> ParseBatch(
    const grpc::ByteBuffer& bytes, v1::SampleResponse& header,
    absl::FunctionRef<std::span<std::byte>(size_t)> room);

// A SampleEachRequest whose arrays are written where gRPC sends them from.
class ElementsMessage {
 public:
  void AddSpec(v1::Spec spec);
  // Gives room for the elements, which lasts as long as this.
  double* AddArray(absl::string_view name, size_t count);

  grpc::ByteBuffer bytes() const { return {slices_.data(), slices_.size()}; }

 private:
  std::vector<grpc::Slice> slices_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_TRANSPORT_RAW_MESSAGES_H_
