#include "tests/drivers/common/allocation.h"

#include <sys/mman.h>

#include <utility>

#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

}  // namespace

Allocation::Allocation(std::shared_ptr<const DeviceMemory> memory,
                       std::shared_ptr<const GuardedPages> addresses,
                       std::shared_ptr<const void> context)
    : kind_(MemoryKind::kDevice),
      size_(memory->size()),
      context_(std::move(context)),
      device_(memory->device()),
      memory_(std::move(memory)),
      caller_view_(std::move(addresses)),
      device_view_(size_, kReadWrite, memory_->fd()) {}

Allocation::Allocation(MemoryKind kind, size_t size,
                       std::shared_ptr<const void> context,
                       PhysicalDevice& device)
    : kind_(kind),
      size_(size),
      context_(std::move(context)),
      device_(device),
      caller_view_(std::make_shared<GuardedPages>(size, kReadWrite, -1)),
      device_view_(size, kReadWrite, -1) {
  caller_view_->Poison(0);
  device_view_.Poison(size);
  device_.Count("alloc-host", size);
}

Allocation::~Allocation() {
  if (!on_device()) device_.Count("free", size_);
}

bool Allocation::Contains(const void* address, size_t size) const {
  const size_t offset = Distance(caller_view_->data(), address);
  return offset < size_ && size <= size_ - offset;
}

std::byte* Allocation::Translate(const void* address) const {
  return device_view_.data() + Distance(caller_view_->data(), address);
}

void Allocation::CheckSlack() const {
  if (!device_view_.IsPoisoned(size_) ||
      (!on_device() && !caller_view_->IsPoisoned(size_))) {
    Misuse("write out of bounds of an allocation of ", size_, " bytes");
  }
}

}  // namespace gammad::drivers
