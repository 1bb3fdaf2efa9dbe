#include "proto/convert.h"

#include "absl/base/call_once.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "grpc/grpc.h"

namespace gammad {

void KeepGrpcAlive() {
  static absl::once_flag once;
  absl::call_once(once, grpc_init);
}

absl::StatusOr<Work> FromProto(const v1::Spec& message,
                               std::span<const ArrayName> arrays) {
  if (message.algorithm() != 0) {
    GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(message.algorithm()));
  }
  if (!v1::Dtype_IsValid(message.dtype())) {
    return absl::InvalidArgumentError(
        absl::StrCat("dtype is ", message.dtype(),
                     "; it must be DTYPE_F64, DTYPE_F32, DTYPE_F16, DTYPE_BF16 "
                     "or DTYPE_I64"));
  }
  Work work = {.seed = message.has_seed() ? message.seed() : DrawSeed(),
               .stream = message.stream(),
               .offset = message.offset(),
               .count = message.count(),
               .log = message.log(),
               .width = message.width()};
  if (message.has_component()) work.component = message.component();
  if (work.width > kMaxElements) {
    return absl::InvalidArgumentError(absl::StrCat(
        "width is ", work.width, "; a daemon takes at most ", kMaxElements));
  }
  GAMMAD_RETURN_IF_ERROR(ReadOperands(message, arrays, work));
  work.dtype = message.dtype() == v1::DTYPE_UNSPECIFIED
                   ? InfoOf(work.distribution).default_dtype()
                   : static_cast<Dtype>(message.dtype() - v1::DTYPE_F64);
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  return work;
}

v1::Spec ToProto(const Work& work) {
  v1::Spec message;
  WriteOperands(work, message);
  message.set_count(work.count);
  message.set_seed(work.seed);
  message.set_stream(work.stream);
  message.set_offset(work.offset);
  message.set_dtype(
      static_cast<v1::Dtype>(v1::DTYPE_F64 + static_cast<int>(work.dtype)));
  message.set_log(work.log);
  message.set_width(work.width);
  if (work.component) message.set_component(*work.component);
  message.set_algorithm(kAlgorithmVersion);
  return message;
}

}  // namespace gammad
