#ifndef GAMMAD_SERVER_POOL_ARRAY_QUEUE_H_
#define GAMMAD_SERVER_POOL_ARRAY_QUEUE_H_

#include <map>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/pool/array_source.h"

namespace gammad {

// Arrays that arrive in pieces, in order.
class ArrayQueue final : public ArraySource {
 public:
  static constexpr size_t kMostPieces = 4;
  static constexpr size_t kFullBytes = 4 << 20;

  // `bytes` is the memory that the piece's owner takes.
  void Add(uint64_t offset, OperandArrays piece, size_t bytes) {
    if (piece.count == 0) return;
    const uint64_t end = offset + piece.count;
    const absl::MutexLock lock(&mutex_);
    bytes_ += bytes;
    pieces_.emplace(end, Piece{std::move(piece), bytes});
  }

  // Lets go of the pieces that lie before this index.
  void Forget(uint64_t end) {
    const absl::MutexLock lock(&mutex_);
    for (; !pieces_.empty() && pieces_.begin()->first <= end;
         pieces_.erase(pieces_.begin())) {
      bytes_ -= pieces_.begin()->second.bytes;
    }
  }

  bool empty() const {
    const absl::MutexLock lock(&mutex_);
    return pieces_.empty();
  }

  bool full() const {
    const absl::MutexLock lock(&mutex_);
    return pieces_.size() >= kMostPieces || bytes_ >= kFullBytes;
  }

  OperandArrays At(uint64_t offset) const override {
    const absl::MutexLock lock(&mutex_);
    const auto found = pieces_.upper_bound(offset);
    if (found == pieces_.end()) return {};
    OperandArrays rest = found->second.arrays;
    const size_t skipped =
        (rest.count - (found->first - offset)) * rest.sample_bytes;
    rest.count = found->first - offset;
    for (const std::byte*& array : rest.data) {
      if (array != nullptr) array += skipped;
    }
    return rest;
  }

 private:
  struct Piece {
    OperandArrays arrays;
    size_t bytes;
  };

  mutable absl::Mutex mutex_;
  std::map<uint64_t, Piece> pieces_ ABSL_GUARDED_BY(mutex_);  // By their ends.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_ARRAY_QUEUE_H_
