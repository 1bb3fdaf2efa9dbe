#ifndef GAMMAD_COMMON_PER_THREAD_H_
#define GAMMAD_COMMON_PER_THREAD_H_

#include <cxxabi.h>

#include <utility>

namespace gammad {

// The calling thread's own T, on the heap and not zeroed. It also serves a
// destructor that runs after the thread's own were freed, as at exit.
template <typename T>
[[gnu::always_inline]] inline T& PerThread() {
  constinit thread_local T* own = nullptr;
  if (own == nullptr) [[unlikely]] {
    own = new T;
    // A thread_local's destructor would be registered only once.
    void (*const release)(void*) = [](void*) {
      delete std::exchange(own, nullptr);
    };
    abi::__cxa_thread_atexit(release, nullptr,
                             reinterpret_cast<void*>(release));
  }
  return *own;
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_PER_THREAD_H_
