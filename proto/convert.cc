#include "proto/convert.h"

#include <optional>

#include "absl/base/call_once.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "grpc/grpc.h"

namespace gammad {

void KeepGrpcAlive() {
  static absl::once_flag once;
  absl::call_once(once, grpc_init);
}

absl::StatusOr<Spec> FromProto(const v1::Spec& message) {
  if (message.algorithm() != 0) {
    GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(message.algorithm()));
  }
  if (!v1::Dtype_IsValid(message.dtype())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "dtype is ", message.dtype(),
        "; it must be DTYPE_F64, DTYPE_F32, DTYPE_F16 or DTYPE_BF16"));
  }
  GAMMAD_ASSIGN_OR_RETURN(
      const double scale,
      ResolveScale(
          message.has_scale() ? std::optional(message.scale()) : std::nullopt,
          message.has_rate() ? std::optional(message.rate()) : std::nullopt));
  const Spec spec = {.shape = message.shape(),
                     .scale = scale,
                     .seed = message.has_seed() ? message.seed() : DrawSeed(),
                     .stream = message.stream(),
                     .offset = message.offset(),
                     .count = message.count(),
                     .dtype = message.dtype() == v1::DTYPE_UNSPECIFIED
                                  ? Dtype::kF64
                                  : kDtypes.at(message.dtype() - v1::DTYPE_F64),
                     .log = message.log()};
  GAMMAD_RETURN_IF_ERROR(Validate(spec));
  return spec;
}

v1::Spec ToProto(const Spec& spec) {
  v1::Spec message;
  message.set_shape(spec.shape);
  message.set_scale(spec.scale);
  message.set_count(spec.count);
  message.set_seed(spec.seed);
  message.set_stream(spec.stream);
  message.set_offset(spec.offset);
  message.set_dtype(
      static_cast<v1::Dtype>(v1::DTYPE_F64 + static_cast<int>(spec.dtype)));
  message.set_log(spec.log);
  message.set_algorithm(kAlgorithmVersion);
  return message;
}

Node FromProto(const v1::MomentsNode& message) {
  return {message.offset(),
          {message.count(), message.zeros(), message.infinities(),
           message.min(), message.max(), message.mean_high(),
           message.mean_low(), message.m2(), message.m3(), message.m4()}};
}

v1::MomentsNode ToProto(const Node& node) {
  v1::MomentsNode message;
  message.set_offset(node.offset);
  message.set_count(node.summary.count);
  message.set_zeros(node.summary.zeros);
  message.set_infinities(node.summary.infinities);
  message.set_min(node.summary.min);
  message.set_max(node.summary.max);
  message.set_mean_high(node.summary.mean_high);
  message.set_mean_low(node.summary.mean_low);
  message.set_m2(node.summary.m2);
  message.set_m3(node.summary.m3);
  message.set_m4(node.summary.m4);
  return message;
}

}  // namespace gammad
