#ifndef GAMMAD_COMMON_HEAP_H_
#define GAMMAD_COMMON_HEAP_H_

#include <cstddef>
#include <cstdlib>

namespace gammad {

// Once a large message is freed, glibc gives its memory back, and the next one
// faults it all in again, which can halve a stream's rate. But glibc keeps
// twice the largest block that has ever been freed, unless the program has set
// that limit itself. This makes it keep at least `bytes` of each heap.
inline void KeepFreedHeap(size_t bytes) {
  void* volatile untouched = std::malloc(bytes / 2);
  std::free(untouched);
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_HEAP_H_
