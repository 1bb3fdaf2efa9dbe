// Checks xla_abi.h against jaxlib's own header, and calls a handler with that
// header's structs as XLA would on CUDA. test_xla.py compiles it.

#include <cstddef>
#include <cstring>
#include <string>

#include "client/python/xla_abi.h"
#include "xla/ffi/api/c_api.h"

namespace ours = gammad::xla;

#define SAME_SIZE(own, theirs) \
  static_assert(sizeof(ours::own) == sizeof(XLA_FFI_##theirs))
#define SAME_FIELD(own, field, theirs, their_field)                            \
  static_assert(                                                               \
      offsetof(ours::own, field) == offsetof(XLA_FFI_##theirs, their_field) && \
      sizeof(ours::own::field) == sizeof(XLA_FFI_##theirs::their_field))

static_assert(ours::kMajorVersion == XLA_FFI_API_MAJOR);
static_assert(ours::kMinorVersion <= XLA_FFI_API_MINOR);
static_assert(ours::kMetadataExtension == XLA_FFI_Extension_Metadata);
static_assert(ours::kStringAttribute == XLA_FFI_AttrType_STRING);
static_assert(static_cast<int>(ours::Type::kU32) == XLA_FFI_DataType_U32);
static_assert(static_cast<int>(ours::Type::kF16) == XLA_FFI_DataType_F16);
static_assert(static_cast<int>(ours::Type::kF32) == XLA_FFI_DataType_F32);
static_assert(static_cast<int>(ours::Type::kF64) == XLA_FFI_DataType_F64);
static_assert(static_cast<int>(ours::Type::kBf16) == XLA_FFI_DataType_BF16);

SAME_FIELD(Header, bytes, CallFrame, struct_size);
SAME_FIELD(Header, extensions, CallFrame, extension_start);
SAME_SIZE(Extension, InternalExtension);
SAME_FIELD(Extension, kind, InternalExtension, type);
SAME_SIZE(Version, Api_Version);
SAME_FIELD(Version, major, Api_Version, major_version);
SAME_FIELD(Version, minor, Api_Version, minor_version);
SAME_FIELD(Metadata, version, Metadata, api_version);
SAME_FIELD(Metadata, traits, Metadata, traits);
SAME_FIELD(MetadataRequest, metadata, Metadata_Extension, metadata);
SAME_SIZE(NewError, Error_Create_Args);
SAME_FIELD(NewError, message, Error_Create_Args, message);
SAME_FIELD(NewError, code, Error_Create_Args, errc);
SAME_SIZE(StreamRequest, Stream_Get_Args);
SAME_FIELD(StreamRequest, context, Stream_Get_Args, ctx);
SAME_FIELD(StreamRequest, stream, Stream_Get_Args, stream);
SAME_FIELD(Api, new_error, Api, XLA_FFI_Error_Create);
SAME_FIELD(Api, get_stream, Api, XLA_FFI_Stream_Get);
SAME_SIZE(Buffer, Buffer);
SAME_FIELD(Buffer, type, Buffer, dtype);
SAME_FIELD(Buffer, data, Buffer, data);
SAME_FIELD(Buffer, rank, Buffer, rank);
SAME_FIELD(Buffer, dimensions, Buffer, dims);
SAME_FIELD(Buffers, count, Args, size);
SAME_FIELD(Buffers, items, Args, args);
SAME_FIELD(Buffers, count, Rets, size);
SAME_FIELD(Buffers, items, Rets, rets);
SAME_FIELD(Text, data, ByteSpan, ptr);
SAME_FIELD(Text, size, ByteSpan, len);
SAME_FIELD(Attributes, count, Attrs, size);
SAME_FIELD(Attributes, kinds, Attrs, types);
SAME_FIELD(Attributes, names, Attrs, names);
SAME_FIELD(Attributes, values, Attrs, attrs);
SAME_FIELD(Call, api, CallFrame, api);
SAME_FIELD(Call, context, CallFrame, ctx);
SAME_FIELD(Call, operands, CallFrame, args);
SAME_FIELD(Call, results, CallFrame, rets);
SAME_FIELD(Call, attributes, CallFrame, attrs);

// Fills f64 [rows, columns] from u32 seeds [rows, 2] and f32 parameters
// [1, columns]. It returns the handler's error, or an empty string.
extern "C" const char* Sample(XLA_FFI_Handler* handler, void* stream,
                              const char* name, const char* operands,
                              void* seeds, void* parameters, void* out,
                              int64_t rows, int64_t columns) {
  static std::string error;
  error.clear();
  XLA_FFI_Api api = {XLA_FFI_Api_STRUCT_SIZE};
  api.XLA_FFI_Error_Create = [](XLA_FFI_Error_Create_Args* args) {
    error = args->message;
    return reinterpret_cast<XLA_FFI_Error*>(&error);
  };
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* args) -> XLA_FFI_Error* {
    args->stream = args->ctx;
    return nullptr;
  };

  int64_t dimensions[3][2] = {{rows, 2}, {1, columns}, {rows, columns}};
  XLA_FFI_Buffer buffers[] = {
      {0, nullptr, XLA_FFI_DataType_U32, seeds, 2, dimensions[0]},
      {0, nullptr, XLA_FFI_DataType_F32, parameters, 2, dimensions[1]},
      {0, nullptr, XLA_FFI_DataType_F64, out, 2, dimensions[2]}};
  void* arrays[] = {&buffers[0], &buffers[1], &buffers[2]};

  const char* words[] = {"log", "false", "name", name, "operands", operands};
  XLA_FFI_ByteSpan spans[6];
  for (int i = 0; i < 6; ++i) spans[i] = {words[i], std::strlen(words[i])};
  XLA_FFI_ByteSpan* names[] = {&spans[0], &spans[2], &spans[4]};
  void* values[] = {&spans[1], &spans[3], &spans[5]};
  XLA_FFI_AttrType kinds[3];
  for (XLA_FFI_AttrType& kind : kinds) kind = XLA_FFI_AttrType_STRING;

  XLA_FFI_CallFrame frame = {
      XLA_FFI_CallFrame_STRUCT_SIZE,
      nullptr,
      &api,
      static_cast<XLA_FFI_ExecutionContext*>(stream),
      XLA_FFI_ExecutionStage_EXECUTE,
      {XLA_FFI_Args_STRUCT_SIZE, nullptr, 2, nullptr, arrays},
      {XLA_FFI_Rets_STRUCT_SIZE, nullptr, 1, nullptr, arrays + 2},
      {XLA_FFI_Attrs_STRUCT_SIZE, nullptr, 3, kinds, names, values}};
  handler(&frame);
  return error.c_str();
}
