#include "client/transport/transfer.h"

#include "kernels/work/elements.h"

namespace gammad {

v1::Spec PendingWork::ToMessage() const {
  return ToProto(work, devices, resumed);
}

// The daemon checks them too, but after a resumption it would miscount the
// index.
absl::Status PendingWork::FetchArrays(
    uint64_t offset, uint64_t count,
    absl::FunctionRef<double*(size_t)> room) const {
  cpu::Arrays fetched = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work.operands[k].is_array()) continue;
    double* const out = room(k);
    GAMMAD_RETURN_IF_ERROR(arrays[k]((offset - origin) * work.elements(),
                                     {out, count * work.elements()}));
    fetched[k] = out;
  }
  return ValidateElements(work, fetched, count, offset - origin);
}

}  // namespace gammad
