#ifndef GAMMAD_INCLUDE_GAMMAD_SHARED_OFFSET_H_
#define GAMMAD_INCLUDE_GAMMAD_SHARED_OFFSET_H_

#include <atomic>
#include <cstdint>

namespace gammad {

// A number for the calling thread. pthread_self would take as long as a sample.
inline uintptr_t ThisThread() {
  return reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
}

// A generator's offset, which threads may share. An atomic exchange takes
// longer than a sample, so the first thread to move it does without, until a
// second one comes.
class SharedOffset {
 public:
  explicit SharedOffset(uint64_t value) : value_(value) {}

  uint64_t value() const { return value_; }

  // While no other thread uses it.
  void Reset(uint64_t value) {
    value_ = value;
    owner_ = kNobody;
  }

  // False if it is no longer at `from`.
  bool Move(uint64_t from, uint64_t to) {
    constexpr auto kPlain = std::memory_order_relaxed;
    const uintptr_t self = ThisThread();
    if (owner_.load(kPlain) == self) [[likely]] {
      busy_.store(process_, kPlain);
      // The other half of this fence is the second thread's membarrier.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (owner_.load(kPlain) == self && value_.load(kPlain) == from)
          [[likely]] {
        value_.store(to, kPlain);
        busy_.store(0, std::memory_order_release);
        return true;
      }
      busy_.store(0, std::memory_order_release);
    }
    return MoveAtomically(from, to);
  }

 private:
  // No thread has one of these ids.
  enum : uintptr_t { kNobody, kLeaving, kEverybody };

  bool MoveAtomically(uint64_t from, uint64_t to);

  // It differs in a forked child, where the owner may be gone for good.
  static uint32_t process_;

  std::atomic<uint64_t> value_;
  std::atomic<uintptr_t> owner_ = kNobody;
  std::atomic<uint32_t> busy_ = 0;  // process_, while the owner moves it.
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_SHARED_OFFSET_H_
