#include "server/pool/ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/mapping.h"
#include "common/status_macros.h"
#include "engine/gpu/gpu_context.h"

namespace gammad {
namespace {

constexpr uint32_t kSlots = 4;

// The seals keep a client from shrinking the file under the daemon and, for
// samples, from mapping it writable.
absl::StatusOr<SharedBuffer> NewSharedMemory(size_t bytes, bool client_writes) {
  Descriptor file(memfd_create("gammad-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.valid() || ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) {
    if (errno != EFBIG)
      return absl::ErrnoToStatus(errno, "making shared memory");
    return absl::FailedPreconditionError(absl::StrCat(
        "the daemon's `ulimit -f` is below the ", bytes,
        " bytes of this ring; raise it, or use the gRPC transport"));
  }
  GAMMAD_ASSIGN_OR_RETURN(
      Buffer data, Map(file.get(), bytes,
                       client_writes ? PROT_READ : PROT_READ | PROT_WRITE));
  constexpr int kSealFutureWrite =
      0x10;  // Of Linux 5.1, which older headers lack.
  if (fcntl(file.get(), F_ADD_SEALS,
            F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                (client_writes ? 0 : kSealFutureWrite)) != 0) {
    return absl::UnimplementedError(
        "this kernel cannot share memory read-only");
  }
  return SharedBuffer{std::move(data), bytes, std::move(file)};
}

}  // namespace

RingLayout RingLayout::For(const Work& work, uint64_t batch, Memory memory,
                           uint64_t room, bool repeated) {
  // Long enough that a slot takes far more time than the messages about it. But
  // rings never time out, so each takes only a little of what is left, and
  // hundreds fit.
  // Touching new host memory costs as much as filling it, so it is to be used
  // often: within this call, or by the client's next ones.
  const uint64_t each = gammad::SampleBytes(work) +
                        work.ArrayCount() * work.elements() * sizeof(double);
  const uint64_t whole =
      std::bit_ceil(std::min<uint64_t>(work.count, 1 << 30) * each);
  const uint64_t most =
      memory == Memory::kDevice
          ? 64 << 20
          : std::min<uint64_t>(
                4 << 20, (repeated ? whole : BytesOf(work) / 16) / kSlots);
  const uint64_t wanted =
      std::max<uint64_t>(std::min(room / 64 / kSlots, most), 256 << 10);
  uint64_t slot = wanted / each;
  // Whole batches, or one that is larger.
  if (batch != 0) slot = std::max(batch, slot / batch * batch);
  slot = std::clamp<uint64_t>(
      slot, 1, std::clamp<uint64_t>(work.count, 1, uint64_t{1} << 32));
  const uint64_t slots =
      std::clamp<uint64_t>((work.count + slot - 1) / slot, 1, kSlots);
  return {work, static_cast<uint32_t>(slots), slot, memory};
}

size_t RingLayout::ChargedBytes() const {
  const size_t page = memory == Memory::kDevice ? kSharedPageBytes : 4096;
  return (SampleBytes() + page - 1) / page * page + ArrayBytes();
}

absl::StatusOr<std::shared_ptr<RingMemory>> RingMemory::Create(
    const RingLayout& layout, Queue& queue, Reservation charge) {
  auto ring = std::make_shared<RingMemory>();
  ring->charge = std::move(charge);
  GAMMAD_ASSIGN_OR_RETURN(ring->samples,
                          layout.memory == Memory::kDevice
                              ? queue.AllocateShared(layout.SampleBytes())
                              : NewSharedMemory(layout.SampleBytes(), false));
  if (layout.work.ArrayCount() != 0) {
    GAMMAD_ASSIGN_OR_RETURN(ring->arrays,
                            NewSharedMemory(layout.ArrayBytes(), true));
  }
  return ring;
}

std::vector<Descriptor> RingMemory::TakeDescriptors() {
  std::vector<Descriptor> descriptors;
  for (SharedBuffer* buffer : {&samples, &arrays}) {
    if (buffer->descriptor.valid())
      descriptors.push_back(std::move(buffer->descriptor));
  }
  return descriptors;
}

Destination Ring::SlotFor(uint64_t offset, Device& device) {
  Buffer base = memory_->samples.data;
  if (layout_.memory == Memory::kHost) {
    const absl::MutexLock lock(&memory_->mutex);
    Buffer& pinned = memory_->pinned[device.info().backend];
    if (pinned == nullptr)
      pinned = device.Pin(memory_->samples.data, memory_->samples.bytes);
    base = pinned;
  }
  const uint64_t at =
      (offset - layout_.work.offset) % (layout_.slots * layout_.slot_samples);
  return {layout_.memory,
          Buffer(base, base.get() + at * SampleBytes(layout_.work))};
}

OperandArrays Ring::At(uint64_t offset) const {
  const uint64_t slot =
      (offset - layout_.work.offset) / layout_.slot_samples % layout_.slots;
  const uint64_t within = (offset - layout_.work.offset) % layout_.slot_samples;
  const Work& work = layout_.work;
  OperandArrays arrays = {{},
                          layout_.slot_samples - within,
                          nullptr,
                          work.elements() * sizeof(double)};
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (!work.operands[k].is_array()) continue;
    const uint64_t array = slot * work.ArrayCount() + work.ArraysBefore(k);
    arrays.data[k] =
        memory_->arrays.data.get() +
        (array * layout_.slot_samples + within) * arrays.sample_bytes;
  }
  return arrays;
}

}  // namespace gammad
