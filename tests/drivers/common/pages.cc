#include "tests/drivers/common/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tests/drivers/common/misuse.h"

namespace gammad::drivers {
namespace {

// Costs address space only. Alignment comes out of the second guard.
constexpr size_t kGuardSize = size_t{16} << 20;

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

std::byte* Map(void* at, size_t size, int protection, int flags, int fd) {
  void* const address = mmap(at, size, protection, flags, fd, 0);
  if (address == MAP_FAILED) Misuse("mmap: ", ErrorText(errno));
  return static_cast<std::byte*>(address);
}

}  // namespace

size_t WholePages(size_t size) {
  const auto page = static_cast<size_t>(getpagesize());
  return (size + page - 1) / page * page;
}

bool IsMapped(const void* address, size_t size) {
  const auto at = std::bit_cast<uintptr_t>(address);
  const size_t lead = at % getpagesize();
  return msync(std::bit_cast<void*>(at - lead), lead + size, MS_ASYNC) == 0;
}

GuardedPages::GuardedPages(size_t size, int protection, int fd,
                           size_t alignment)
    : size_(WholePages(size)),
      reserved_(
          Map(nullptr, size_ + 2 * kGuardSize, PROT_NONE, kAnonymous, -1)) {
  const size_t padding = -std::bit_cast<uintptr_t>(reserved_) % alignment;
  data_ = Map(reserved_ + kGuardSize + padding, size_, protection,
              MAP_FIXED | (fd < 0 ? kAnonymous : MAP_SHARED), fd);
}

GuardedPages::~GuardedPages() { munmap(reserved_, size_ + 2 * kGuardSize); }

bool GuardedPages::Surrounds(const void* address) const {
  return Distance(reserved_, address) < size_ + 2 * kGuardSize;
}

void GuardedPages::Protect(int protection) const {
  if (mprotect(data_, size_, protection) != 0) {
    Misuse("mprotect: ", ErrorText(errno));
  }
}

void GuardedPages::Poison(size_t offset) const {
  std::memset(data_ + offset, std::to_integer<int>(kPoison), size_ - offset);
}

bool GuardedPages::IsPoisoned(size_t offset) const {
  return std::all_of(data_ + offset, data_ + size_,
                     [](std::byte byte) { return byte == kPoison; });
}

}  // namespace gammad::drivers
