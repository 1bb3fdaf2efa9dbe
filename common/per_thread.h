#ifndef GAMMAD_COMMON_PER_THREAD_H_
#define GAMMAD_COMMON_PER_THREAD_H_

#include <utility>

namespace gammad {

// The calling thread's own T, on the heap and not zeroed. It also serves a
// destructor that runs after the thread's own were freed, as at exit.
template <typename T>
[[gnu::always_inline]] inline T& PerThread() {
  constinit thread_local T* own = nullptr;
  if (own == nullptr) [[unlikely]] {
    struct Owner {
      ~Owner() { delete std::exchange(own, nullptr); }
    };
    thread_local const Owner owner;
    own = new T;
  }
  return *own;
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_PER_THREAD_H_
