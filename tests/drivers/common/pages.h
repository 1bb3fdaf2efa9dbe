// The address space behind allocations.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_PAGES_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_PAGES_H_

#include <bit>
#include <cstddef>
#include <cstdint>

namespace gammad::drivers {

// Every byte of memory that nothing has written yet.
inline constexpr std::byte kPoison{0xA5};

// Wraps round if `address` is below `base`.
inline size_t Distance(const void* base, const void* address) {
  return std::bit_cast<uintptr_t>(address) - std::bit_cast<uintptr_t>(base);
}

size_t WholePages(size_t size);

// Whether the process has all of the range mapped, with any protection.
bool IsMapped(const void* address, size_t size);

// Whole pages between two inaccessible guards.
class GuardedPages {
 public:
  // Maps `fd`, or anonymous memory if it is -1, with mmap's `protection`.
  GuardedPages(size_t size, int protection, int fd, size_t alignment = 1);
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  // Whether `address` is in the pages or in their guards.
  bool Surrounds(const void* address) const;

  void Protect(int protection) const;

  // These cover the bytes from `offset` to the end.
  void Poison(size_t offset) const;
  bool IsPoisoned(size_t offset) const;

 private:
  const size_t size_;
  std::byte* const reserved_;
  std::byte* data_;
};

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_PAGES_H_
