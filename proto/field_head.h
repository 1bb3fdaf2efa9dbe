// For sending a large field from where it lies, and not from a copy.
#ifndef GAMMAD_PROTO_FIELD_HEAD_H_
#define GAMMAD_PROTO_FIELD_HEAD_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "google/protobuf/io/coded_stream.h"

namespace gammad {

constexpr uint32_t TagOfBytes(uint32_t field) {
  constexpr uint32_t kLengthDelimited = 2;
  return field << 3 | kLengthDelimited;
}

// What stands on the wire before that many bytes of a field.
inline std::string FieldHead(uint32_t field, size_t bytes) {
  using google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> head = {};
  uint8_t* const length =
      CodedOutputStream::WriteTagToArray(TagOfBytes(field), head.data());
  return {head.data(), CodedOutputStream::WriteVarint64ToArray(bytes, length)};
}

}  // namespace gammad

#endif  // GAMMAD_PROTO_FIELD_HEAD_H_
