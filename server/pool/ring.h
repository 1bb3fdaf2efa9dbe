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
  // `repeated` if the client has come back with its last ring.
  static RingLayout For(const Work& work, uint64_t batch, Memory memory,
                        uint64_t room, bool repeated = false);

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

// What a ring lies in. It is made for one client, and nobody else ever sees it.
// In host memory it serves that client's calls one after the other.
struct RingMemory {
  // In host memory, or in that of `queue`'s device.
  static absl::StatusOr<std::shared_ptr<RingMemory>> Create(
      const RingLayout& layout, Queue& queue, Reservation charge);

  bool Holds(const RingLayout& layout) const {
    return layout.memory == Memory::kHost &&
           layout.SampleBytes() <= samples.bytes &&
           layout.ArrayBytes() <= arrays.bytes;
  }

  // Those of the samples and of any parameters, to be sent and then closed.
  std::vector<Descriptor> TakeDescriptors();

  Reservation charge;
  SharedBuffer samples;
  SharedBuffer arrays;
  // How many times any device had been quarantined when it was made. A pin
  // keeps its device's context, so the memory is not reused after another.
  uint64_t quarantines = 0;
  absl::Mutex mutex;
  // Each backend pins it once, for all its devices.
  std::map<std::string, Buffer> pinned ABSL_GUARDED_BY(mutex);
};

// One call's slots of samples that its client maps, and slots of parameters
// that the client writes. Thread-safe.
class Ring final : public ArraySource {
 public:
  Ring(RingLayout layout, std::shared_ptr<RingMemory> memory)
      : layout_(std::move(layout)), memory_(std::move(memory)) {}

  const RingLayout& layout() const { return layout_; }

  // Where a device is to write from this index on.
  Destination SlotFor(uint64_t offset, Device& device);

  OperandArrays At(uint64_t offset) const override;

 private:
  const RingLayout layout_;
  const std::shared_ptr<RingMemory> memory_;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_RING_H_
