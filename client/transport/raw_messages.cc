#include "client/transport/raw_messages.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/wire_format_lite.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "proto/field_head.h"

namespace gammad {

absl::StatusOr<std::span<const std::byte>> ParseBatch(
    const grpc::ByteBuffer& bytes, v1::SampleResponse& header,
    absl::FunctionRef<std::span<std::byte>(size_t)> room) {
  using google::protobuf::internal::WireFormatLite;
  namespace io = google::protobuf::io;
  const auto malformed = [] {
    return absl::DataLossError("the daemon sent a malformed batch");
  };
  grpc::ByteBuffer shared = bytes;
  grpc::ProtoBufferReader reader(&shared);
  io::CodedInputStream input(&reader);
  std::span<std::byte> data;
  std::string others;
  while (const uint32_t tag = input.ReadTag()) {
    if (tag != TagOfBytes(v1::SampleResponse::kDataFieldNumber)) {
      io::StringOutputStream stream(&others);
      io::CodedOutputStream output(&stream);
      if (!WireFormatLite::SkipField(&input, tag, &output)) return malformed();
      continue;
    }
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size) ||
        std::cmp_greater(size, bytes.Length()))
      return malformed();
    data = room(size);
    if (std::cmp_less(data.size(), size) || !input.ReadRaw(data.data(), size))
      return malformed();
    data = data.first(size);
  }
  if (!header.ParseFromString(others)) return malformed();
  return data;
}

void ElementsMessage::AddSpec(v1::Spec spec) {
  v1::SampleEachRequest request;
  *request.mutable_spec() = std::move(spec);
  slices_.emplace_back(request.SerializeAsString());
}

// A map's entry is a message, with the key in field 1 and the value in field 2.
double* ElementsMessage::AddArray(absl::string_view name, size_t count) {
  const size_t bytes = count * sizeof(double);
  const std::string entry =
      absl::StrCat(FieldHead(1, name.size()), name, FieldHead(2, bytes));
  slices_.emplace_back(FieldHead(v1::SampleEachRequest::kArraysFieldNumber,
                                 entry.size() + bytes) +
                       entry);
  auto* const elements = new double[count];
  slices_.emplace_back(elements, bytes,
                       [](void* sent) { delete[] static_cast<double*>(sent); });
  return elements;
}

}  // namespace gammad
