#include "client/transport/transfer.h"

#include "kernels/elements.h"

namespace gammad {

v1::Spec PendingWork::ToMessage() const {
  v1::Spec message = ToProto(spec, devices, resumed);
  if (options.parameters.shapes) message.clear_shape();
  if (options.parameters.scales || options.parameters.rates)
    message.clear_scale();
  return message;
}

// The daemon checks them too, but after a resumption it would miscount the
// index.
absl::Status PendingWork::FetchParameters(uint64_t offset,
                                          std::span<double> shapes,
                                          std::span<double> scales) const {
  const auto fetch = [first = offset - origin](const Column& column,
                                               Parameter parameter,
                                               std::span<double> out) {
    if (!column) return absl::OkStatus();
    GAMMAD_RETURN_IF_ERROR(column(first, out));
    return ValidateElements(parameter, out, first);
  };
  GAMMAD_RETURN_IF_ERROR(
      fetch(options.parameters.shapes, Parameter::kShape, shapes));
  GAMMAD_RETURN_IF_ERROR(
      fetch(options.parameters.scales, Parameter::kScale, scales));
  return fetch(options.parameters.rates, Parameter::kRate, scales);
}

}  // namespace gammad
