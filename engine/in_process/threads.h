// Work on several threads. They start for each call and share no lock, so a
// forked child can use them whatever its parent was doing.
#ifndef GAMMAD_ENGINE_IN_PROCESS_THREADS_H_
#define GAMMAD_ENGINE_IN_PROCESS_THREADS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/work/work.h"

namespace gammad {

// Those that the calling thread may run on.
int AllowedCpus();

// How many threads are worth starting for so many samples. `asked` is a
// DeviceQueue's number.
absl::StatusOr<int> ThreadsFor(uint64_t samples, int asked);

// Cuts a range at the multiples of `size`. Each piece's offset is counted from
// the range's.
class Pieces {
 public:
  Pieces(Range range, uint64_t size)
      : lead_(range.offset % size), end_(lead_ + range.count), size_(size) {}

  uint64_t count() const { return end_ == lead_ ? 0 : (end_ - 1) / size_ + 1; }

  Range operator[](uint64_t piece) const {
    const uint64_t begin = std::max(piece * size_, lead_);
    return {begin - lead_, std::min(end_, (piece + 1) * size_) - begin};
  }

 private:
  uint64_t lead_;
  uint64_t end_;
  uint64_t size_;
};

// Calls use(piece, worker) for each of those, roughly in order. Worker 0 is the
// calling thread, which reports the progress. What any call throws, such as
// std::bad_alloc, is thrown there.
absl::Status InPieces(Range range, uint64_t size, int threads,
                      const Progress& progress,
                      absl::FunctionRef<void(Range, int)> use);

// What a call that its `progress` has ended returns.
inline absl::Status CancelledByCaller() {
  return absl::CancelledError("the caller cancelled the call");
}

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_THREADS_H_
