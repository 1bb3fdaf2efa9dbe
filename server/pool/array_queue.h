#ifndef GAMMAD_SERVER_POOL_ARRAY_QUEUE_H_
#define GAMMAD_SERVER_POOL_ARRAY_QUEUE_H_

#include <algorithm>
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

  void Add(uint64_t offset, OperandArrays piece) {
    if (piece.count == 0) return;
    const absl::MutexLock lock(&mutex_);
    bytes_ += BytesOf(piece);
    pieces_.emplace(offset + piece.count, std::move(piece));
  }

  // Lets go of the pieces that lie before this index.
  void Forget(uint64_t end) {
    const absl::MutexLock lock(&mutex_);
    for (; !pieces_.empty() && pieces_.begin()->first <= end;
         pieces_.erase(pieces_.begin())) {
      bytes_ -= BytesOf(pieces_.begin()->second);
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
    OperandArrays rest = found->second;
    const size_t skipped =
        (rest.count - (found->first - offset)) * rest.sample_bytes;
    rest.count = found->first - offset;
    for (const std::byte*& array : rest.data) {
      if (array != nullptr) array += skipped;
    }
    return rest;
  }

 private:
  static size_t BytesOf(const OperandArrays& piece) {
    return piece.count *
           (kMostOperands - std::ranges::count(piece.data, nullptr)) *
           piece.sample_bytes;
  }

  mutable absl::Mutex mutex_;
  std::map<uint64_t, OperandArrays> pieces_
      ABSL_GUARDED_BY(mutex_);  // By their ends.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gammad

#endif  // GAMMAD_SERVER_POOL_ARRAY_QUEUE_H_
