#ifndef GAMMAD_SERVER_POOL_RING_H_
#define GAMMAD_SERVER_POOL_RING_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/descriptor.h"
#include "engine/device.h"
#include "kernels/work/work.h"
#include "server/pool/admission.h"
#include "server/pool/array_source.h"

namespace gammad {

struct RingLayout {
  // Fits the request, a batch size that may be 0, and the room in the budget.
  static RingLayout For(const Work& work, uint64_t batch, Memory memory,
                        uint64_t room);

  size_t SampleBytes() const {
    return slots * slot_samples * gammad::SampleBytes(work);
  }
  // Each slot has the work's arrays, one after the other.
  size_t ArrayBytes() const {
    return slots * slot_samples * work.ArrayCount() * work.elements() *
           sizeof(double);
  }
  // What the ring takes of the budget.
  size_t ChargedBytes() const;

  Work work;  // Its first sample is the first of the first slot.
  uint32_t slots;
  uint64_t slot_samples;
  Memory memory;
};

// Slots of samples that one client maps, and slots of parameters that it
// writes. The memory is made for this ring alone, and nobody else ever sees it.
// Thread-safe.
class Ring final : public ArraySource {
 public:
  // In host memory, or in that of `queue`'s device.
  static absl::StatusOr<std::shared_ptr<Ring>> Create(const RingLayout& layout,
                                                      Queue& queue,
                                                      Reservation charge);

  const RingLayout& layout() const { return layout_; }
  size_t mapped_bytes() const { return samples_.bytes; }

  // Those of the samples and of any parameters, to be sent and then closed.
  std::vector<Descriptor> TakeDescriptors();

  // Where a device is to write from this index on.
  Destination SlotFor(uint64_t offset, Device& device);

  OperandArrays At(uint64_t offset) const override;

 private:
  Ring(const RingLayout& layout, Reservation charge)
      : layout_(layout), charge_(std::move(charge)) {}

  const RingLayout layout_;
  const Reservation charge_;
  SharedBuffer samples_;
  SharedBuffer arrays_;
  absl::Mutex mutex_;
  // Each backend pins it once, for all its devices.
  std::map<std::string, Buffer> pinned_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_RING_H_
