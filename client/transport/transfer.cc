#include "client/transport/transfer.h"

#include "kernels/elements.h"

namespace gammad {

v1::Spec PendingWork::ToMessage() const {
  return ToProto(work, devices, resumed);
}

// The daemon checks them too, but after a resumption it would miscount the
// index.
absl::Status PendingWork::FetchArray(size_t operand, uint64_t offset,
                                     std::span<double> out) const {
  GAMMAD_RETURN_IF_ERROR(arrays.at(operand)(offset - origin, out));
  return ValidateElements(work, operand, out, offset - origin);
}

}  // namespace gammad
