#include "server/rpc/wire.h"

#include <zlib.h>

#include <new>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/wire_format_lite.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "server/pool/task.h"

namespace gammad {
namespace {

using MessageType = google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

absl::Status Malformed(const MessageType& type) {
  return absl::InvalidArgumentError(
      absl::StrCat("the request is not a ", type.full_name()));
}

// gRPC does not say. But as a tag, gzip's first byte has no wire type, and
// zlib's is a field that no request has. Its second makes a multiple of 31.
bool IsCompressed(grpc::ByteBuffer& bytes) {
  grpc::ProtoBufferReader reader(&bytes);
  CodedInputStream input(&reader);
  uint8_t head[2];
  if (!input.ReadRaw(head, sizeof(head))) return false;
  const int both = head[0] << 8 | head[1];
  return both == 0x1F8B || (head[0] == 0x78 && both % 31 == 0);
}

absl::Status Expand(grpc::ByteBuffer& bytes, const MessageType& type) {
  grpc::Slice packed;
  if (!bytes.DumpToSingleSlice(&packed).ok()) return Malformed(type);
  z_stream stream = {};
  constexpr int kGzipOrZlib = 32 + MAX_WBITS;
  if (inflateInit2(&stream, kGzipOrZlib) != Z_OK) return OutOfMemory();
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  stream.next_in = const_cast<uint8_t*>(packed.begin());
  stream.avail_in = packed.size();
  std::vector<grpc::Slice> pieces;
  std::vector<uint8_t> piece(64 << 10);
  for (int result = Z_OK; result != Z_STREAM_END;) {
    stream.next_out = piece.data();
    stream.avail_out = piece.size();
    result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) return OutOfMemory();
    if (result != Z_OK && result != Z_STREAM_END) return Malformed(type);
    // In gRPC's words, by which clients know not to send it again.
    if (stream.total_out > kMostMessageBytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the expanded message is larger than max (",
                       kMostMessageBytes, " bytes)"));
    }
    pieces.emplace_back(piece.data(), piece.size() - stream.avail_out);
  }
  if (stream.avail_in != 0) return Malformed(type);
  bytes = grpc::ByteBuffer(pieces.data(), pieces.size());
  return absl::OkStatus();
}

// Adds about how much more memory the fields take when they are parsed than on
// the wire, where an empty string has two bytes. Stops early past the limit.
// NOLINTNEXTLINE(misc-no-recursion): no message contains itself.
bool AddGrowth(CodedInputStream& input, const MessageType& type,
               size_t& growth) {
  constexpr size_t kPerNumber = 16;
  constexpr size_t kPerString = 128;
  while (growth <= kMostMessageBytes) {
    const uint32_t tag = input.ReadTag();
    if (tag == 0) return input.ConsumedEntireMessage();
    const auto wire_type = WireFormatLite::GetTagWireType(tag);
    if (wire_type == WireFormatLite::WIRETYPE_START_GROUP) return false;
    if (wire_type != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      growth += kPerNumber;
      if (!WireFormatLite::SkipField(&input, tag)) return false;
      continue;
    }
    growth += kPerString;
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const FieldDescriptor* const field =
        type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    if (field != nullptr && field->message_type() != nullptr) {
      const auto outer = input.PushLimit(length);
      if (!AddGrowth(input, *field->message_type(), growth)) return false;
      input.PopLimit(outer);
      continue;
    }
    // A packed number may have one byte.
    if (field != nullptr && field->is_packable() &&
        field->type() != FieldDescriptor::TYPE_DOUBLE &&
        field->type() != FieldDescriptor::TYPE_FIXED64)
      growth += kPerNumber * length;
    if (!input.Skip(length)) return false;
  }
  return true;
}

absl::Status CheckGrowth(grpc::ByteBuffer& bytes, const MessageType& type) {
  // Too short to pass the limit, as nearly every request is.
  if (bytes.Length() < kMostMessageBytes / 128) return absl::OkStatus();
  grpc::ProtoBufferReader reader(&bytes);
  CodedInputStream input(&reader);
  size_t growth = 0;
  if (!AddGrowth(input, type, growth)) return Malformed(type);
  if (growth <= kMostMessageBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the request has far more entries than any ", type.full_name(), " can"));
}

}  // namespace

absl::Status Decode(grpc::ByteBuffer& bytes,
                    google::protobuf::Message& message) {
  const MessageType& type = *message.GetDescriptor();
  const absl::Cleanup clear = [&bytes] { bytes.Clear(); };
  if (!bytes.Valid())
    return absl::CancelledError("the call ended before its request came");
  try {
    if (IsCompressed(bytes)) GAMMAD_RETURN_IF_ERROR(Expand(bytes, type));
    GAMMAD_RETURN_IF_ERROR(CheckGrowth(bytes, type));
    grpc::ProtoBufferReader reader(&bytes);
    if (!message.ParseFromZeroCopyStream(&reader)) return Malformed(type);
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
  return CheckFieldsAreKnown(message);
}

}  // namespace gammad
