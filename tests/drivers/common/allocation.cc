#include "tests/drivers/common/allocation.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

// Costs address space only.
constexpr size_t kGuardSize = size_t{16} << 20;

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

size_t WholePages(size_t size) {
  const auto page = static_cast<size_t>(getpagesize());
  return (size + page - 1) / page * page;
}

// Wraps round if `address` is below `base`.
size_t Distance(const void* base, const void* address) {
  return std::bit_cast<uintptr_t>(address) - std::bit_cast<uintptr_t>(base);
}

std::byte* Map(void* at, size_t size, int protection, int flags, int fd) {
  void* const address = mmap(at, size, protection, flags, fd, 0);
  if (address == MAP_FAILED) Misuse("mmap: ", ErrorText(errno));
  return static_cast<std::byte*>(address);
}

void PoisonFrom(const GuardedPages& pages, size_t offset) {
  std::memset(pages.data() + offset, std::to_integer<int>(kPoison),
              pages.size() - offset);
}

bool PoisonedFrom(const GuardedPages& pages, size_t offset) {
  return std::all_of(pages.data() + offset, pages.data() + pages.size(),
                     [](std::byte byte) { return byte == kPoison; });
}

}  // namespace

GuardedPages::GuardedPages(size_t size, int protection, int fd)
    : size_(WholePages(size)) {
  constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  std::byte* const reserved =
      Map(nullptr, size_ + 2 * kGuardSize, PROT_NONE, kAnonymous, -1);
  data_ = Map(reserved + kGuardSize, size_, protection,
              MAP_FIXED | (fd < 0 ? kAnonymous : MAP_SHARED), fd);
}

GuardedPages::~GuardedPages() {
  munmap(data_ - kGuardSize, size_ + 2 * kGuardSize);
}

bool GuardedPages::Surrounds(const void* address) const {
  return Distance(data_ - kGuardSize, address) < size_ + 2 * kGuardSize;
}

Allocation::Allocation(MemoryKind kind, size_t size,
                       std::shared_ptr<const void> context,
                       PhysicalDevice& device)
    : kind_(kind), size_(size), context_(std::move(context)), device_(device) {
  if (on_device()) {
    const int fd =
        file_.emplace(memfd_create("device", MFD_CLOEXEC), "device memory")
            .get();
    if (ftruncate(fd, static_cast<off_t>(WholePages(size))) != 0) {
      Misuse("ftruncate: ", ErrorText(errno));
    }
    caller_view_ = std::make_unique<GuardedPages>(size, PROT_NONE, fd);
    device_view_ = std::make_unique<GuardedPages>(size, kReadWrite, fd);
    PoisonFrom(*device_view_, 0);
  } else {
    caller_view_ = std::make_unique<GuardedPages>(size, kReadWrite, -1);
    device_view_ = std::make_unique<GuardedPages>(size, kReadWrite, -1);
    PoisonFrom(*caller_view_, 0);
    PoisonFrom(*device_view_, size);
  }
}

bool Allocation::Contains(const void* address, size_t size) const {
  const size_t offset = Distance(caller_view_->data(), address);
  return offset < size_ && size <= size_ - offset;
}

std::byte* Allocation::Translate(const void* address) const {
  return device_view_->data() + Distance(caller_view_->data(), address);
}

void Allocation::CheckSlack() const {
  if (!PoisonedFrom(*device_view_, size_) ||
      (!on_device() && !PoisonedFrom(*caller_view_, size_))) {
    Misuse("write out of bounds of an allocation of ", size_, " bytes");
  }
}

}  // namespace gammad::drivers
