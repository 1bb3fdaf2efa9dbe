// Lets another thread end a long computation, without a parameter in every
// function that has a long loop.

#ifndef GAMMAD_STATS_INTERRUPTION_H_
#define GAMMAD_STATS_INTERRUPTION_H_

#include <cstdint>
#include <exception>
#include <utility>

#include "gammad/cancellation.h"

namespace gammad::stats {

struct Interrupted : std::exception {};

// While one exists, this thread's interruption points throw Interrupted once
// the cancellation, which may be null, has been cancelled.
class InterruptionScope {
 public:
  explicit InterruptionScope(const Cancellation* cancellation)
      : outer_(std::exchange(current_, cancellation)) {}
  ~InterruptionScope() { current_ = outer_; }

  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

  static void ThrowIfCancelled() {
    if (current_ != nullptr && current_->Sleep()) throw Interrupted();
  }

 private:
  static inline thread_local const Cancellation* current_ = nullptr;
  const Cancellation* const outer_;
};

// A loop passes its index, so that only one step in a million has to look.
inline void InterruptionPoint(uint64_t step = 0) {
  if (step % (1 << 20) == 0) InterruptionScope::ThrowIfCancelled();
}

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_INTERRUPTION_H_
