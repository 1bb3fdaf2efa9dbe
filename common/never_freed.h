#ifndef GAMMAD_COMMON_NEVER_FREED_H_
#define GAMMAD_COMMON_NEVER_FREED_H_

#include <atomic>

namespace gammad {

// Keeps an object until the process ends, where a leak checker can find it.
// absl::IgnoreLeak does nothing unless Abseil itself was built with the
// checker.
template <typename T>
T* NeverFreed(T* object) {
  struct Kept {
    const void* object;
    const Kept* next;
  };
  static std::atomic<const Kept*> latest = nullptr;
  auto* const kept = new Kept{object, nullptr};
  kept->next = latest.exchange(kept);
  return object;
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_NEVER_FREED_H_
