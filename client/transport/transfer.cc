#include "client/transport/transfer.h"

#include "kernels/work/elements.h"

namespace gammad {

v1::Spec PendingWork::ToMessage() const {
  v1::Spec message = ToProto(work, devices, resumed);
  if (broadcasts) message.MergeFrom(*broadcasts);
  return message;
}

Work PendingWork::Travelling() const {
  return broadcasts ? WithoutBroadcasts(work, *broadcasts) : work;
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

absl::Status PendingWork::FetchTravelling(
    uint64_t offset, uint64_t count,
    absl::FunctionRef<double*(size_t)> room) const {
  if (!broadcasts) return FetchArrays(offset, count, room);
  const Work travelling = Travelling();
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!travelling.operands[k].is_array()) continue;
    GAMMAD_RETURN_IF_ERROR(arrays[k]((offset - origin) * work.elements(),
                                     {room(k), count * work.elements()}));
  }
  return absl::OkStatus();
}

FirstSamples PendingWork::FirstOf(uint64_t offset, uint64_t count,
                                  cpu::Arrays travelling) const {
  count = FirstSamples::CountOf(work, count);
  std::array<std::vector<double>, kMostOperands> expanded;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work.operands[k].is_array() || travelling[k] != nullptr) continue;
    expanded[k].resize(count * work.elements());
    // An array in memory cannot fail.
    arrays[k]((offset - origin) * work.elements(), expanded[k]).IgnoreError();
    travelling[k] = expanded[k].data();
  }
  return {work, offset, count, travelling};
}

}  // namespace gammad
