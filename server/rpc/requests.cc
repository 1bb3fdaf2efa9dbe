#include "server/rpc/requests.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/fingerprint.h"
#include "proto/convert.h"

namespace gammad {

absl::Status CheckFingerprint(const v1::Spec& message) {
  if (!message.has_fingerprint() || message.fingerprint() == Fingerprint())
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the daemon, of version " GAMMAD_VERSION
      ", gives other bits than its client does; use the same release on both "
      "sides");
}

absl::StatusOr<Selection> Select(const Pool& pool, const v1::Spec& message) {
  GAMMAD_RETURN_IF_ERROR(CheckFingerprint(message));
  return pool.Select(DevicesOf(message), message.resumed());
}

absl::StatusOr<Spec> FromProto(v1::Spec message, Columns columns) {
  if (columns.shapes && message.shape() != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("shape is ", Shortest(message.shape()),
                     "; leave it out when shapes are given"));
  }
  if ((columns.scales && columns.rates) ||
      ((columns.scales || columns.rates) &&
       (message.has_scale() || message.has_rate()))) {
    return absl::InvalidArgumentError(
        "give only one of scale, rate, scales and rates");
  }
  if (columns.shapes) message.set_shape(1);
  return FromProto(message);
}

absl::StatusOr<OperandArrays> ElementsOf(const v1::SampleEachRequest& message) {
  const std::string& shapes = message.shapes();
  const std::string& scales =
      message.rates().empty() ? message.scales() : message.rates();
  const size_t bytes = std::max(shapes.size(), scales.size());
  if (bytes % sizeof(double) != 0 ||
      (!shapes.empty() && !scales.empty() && shapes.size() != scales.size())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "shapes has ", shapes.size(), " bytes, scales ",
        message.scales().size(), " and rates ", message.rates().size(),
        "; the arrays must have one length, and 8 bytes for each element"));
  }
  return OperandArrays{
      {!shapes.empty(), !message.scales().empty(), !message.rates().empty()},
      reinterpret_cast<const std::byte*>(shapes.data()),
      reinterpret_cast<const std::byte*>(scales.data()),
      bytes / sizeof(double),
      nullptr};
}

}  // namespace gammad
