// As much of XLA's foreign function interface as xla.cc uses, so that the build
// needs no jaxlib. tests/frameworks compares each layout and number with
// jaxlib's own header.
#ifndef GAMMAD_CLIENT_PYTHON_XLA_ABI_H_
#define GAMMAD_CLIENT_PYTHON_XLA_ABI_H_

#include <cstddef>
#include <cstdint>

namespace gammad::xla {

// The oldest version that has all of this.
constexpr int kMajorVersion = 0;
constexpr int kMinorVersion = 1;

constexpr int kMetadataExtension = 1;
constexpr int kStringAttribute = 4;

enum class Type : int { kU32 = 8, kF16 = 10, kF32 = 11, kF64 = 12, kBf16 = 16 };

struct Error;
struct Context;

struct Extension {
  size_t bytes;
  int kind;
  Extension* next;
};

// How most of the structs start. `bytes` is the whole struct's size.
struct Header {
  size_t bytes;
  Extension* extensions;
};

struct Version {
  Header header;
  int major;
  int minor;
};

struct Metadata {
  size_t bytes;
  Version version;
  uint32_t traits;
};

// With this, a call asks for the handler's metadata and not for its work.
struct MetadataRequest {
  Extension extension;
  Metadata* metadata;
};

struct NewError {
  Header header;
  const char* message;
  int code;  // As absl::StatusCode numbers them.
};

struct StreamRequest {
  Header header;
  Context* context;
  void* stream;
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Error* (*new_error)(NewError*);
  void* unused[3];
  Error* (*get_stream)(StreamRequest*);
};

// An array in C's order, with no gaps.
struct Buffer {
  Header header;
  Type type;
  void* data;
  int64_t rank;
  const int64_t* dimensions;
};

struct Buffers {
  Header header;
  int64_t count;
  const int* kinds;
  const Buffer* const* items;
};

struct Text {
  const char* data;
  size_t size;
};

struct Attributes {
  Header header;
  int64_t count;
  const int* kinds;
  const Text* const* names;
  const void* const* values;
};

struct Call {
  Header header;
  const Api* api;
  Context* context;
  int stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

}  // namespace gammad::xla

#endif  // GAMMAD_CLIENT_PYTHON_XLA_ABI_H_
