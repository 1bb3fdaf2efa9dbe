// For a result whose samples are not one range of one sequence: a batch with a
// seed for each member, members that share their indices, or a shard of a
// larger array.
#ifndef GAMMAD_KERNELS_WORK_RUNS_H_
#define GAMMAD_KERNELS_WORK_RUNS_H_

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"

namespace gammad {

// Cuts the samples, in C's order, into runs of one length. Each run is such a
// range.
class Runs {
 public:
  // What a step along one of the samples' dimensions adds to the index, and to
  // the number of the seed.
  struct Dimension {
    uint64_t extent;
    uint64_t index_step;
    uint64_t seed_step;
  };

  struct Start {
    uint64_t index;  // It is added to the work's offset.
    uint64_t seed;   // Its place in the array that `device_seed` points to.
  };

  explicit Runs(std::span<const Dimension> dimensions) {
    for (auto at = dimensions.rbegin(); at != dimensions.rend(); ++at) {
      if (at->extent == 1) continue;
      if (outer_.empty() && at->index_step == length_ && at->seed_step == 0) {
        length_ *= at->extent;
      } else {
        outer_.push_back(*at);
      }
    }
  }

  uint64_t length() const { return length_; }
  bool is_one() const { return outer_.empty(); }
  // Those along which the runs lie. The fastest comes first.
  std::span<const Dimension> outer() const { return outer_; }

  Start operator[](uint64_t run) const {
    Start start = {0, 0};
    for (const Dimension& dimension : outer_) {
      // A division would take as long as a run of one sample.
      const bool last = run < dimension.extent;
      const uint64_t at = last ? run : run % dimension.extent;
      start.index += at * dimension.index_step;
      start.seed += at * dimension.seed_step;
      if (last) break;
      run /= dimension.extent;
    }
    return start;
  }

 private:
  uint64_t length_ = 1;
  absl::InlinedVector<Dimension, 4> outer_;
};

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_RUNS_H_
