#include "client/transport/broadcasts.h"

#include <vector>

namespace gammad {
namespace {

// A message has 4 MiB. This leaves room for the other arrays' first elements.
constexpr uint64_t kMostBroadcastValues =
    (4 << 20) / sizeof(double) - (kMostOperands - 1) * kMaxElements - 4096;

// The same work with each value of that array once.
StridedWork WithoutRepeats(StridedWork strided, size_t operand) {
  strided.work.count = 1;
  for (size_t axis = 0; axis < strided.extents.size(); ++axis) {
    if (strided.arrays[operand].strides[axis] == 0) strided.extents[axis] = 1;
    strided.work.count *= strided.extents[axis];
  }
  return strided;
}

}  // namespace

std::shared_ptr<const v1::Spec> FindBroadcasts(const StridedWork& strided) {
  const Work& work = strided.work;
  if (work.ArrayCount() == 0 || work.count == 0) return nullptr;
  auto message = std::make_shared<v1::Spec>();
  uint64_t room = kMostBroadcastValues;
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work.operands[k].is_array() || strided.arrays[k].data == nullptr)
      continue;
    const StridedWork once = WithoutRepeats(strided, k);
    if (once.work.count > work.count / 2 ||
        once.work.count > room / work.elements())
      continue;
    std::vector<double> values(once.work.count * work.elements());
    Gather(once, k, 0, values);
    room -= values.size();

    v1::BroadcastArray& array = *message->add_broadcasts();
    array.set_name(work.NameOf(k));
    array.set_values(values.data(), values.size() * sizeof(double));
    array.set_origin(work.offset);
    if (work.width != 0) {
      array.add_extents(work.width);
      array.add_strides(1);
    }
    uint64_t stride = work.elements();
    for (size_t axis = 0; axis < once.extents.size(); ++axis) {
      array.add_extents(strided.extents[axis]);
      array.add_strides(once.extents[axis] == 1 ? 0 : stride);
      stride *= once.extents[axis];
    }
  }
  return message->broadcasts().empty() ? nullptr : message;
}

}  // namespace gammad
