// The plain data that passes between the host and the kernels. Every target
// lays these structs out alike.
#ifndef GAMMAD_KERNELS_JOB_H_
#define GAMMAD_KERNELS_JOB_H_

#include "kernels/target.h"

namespace gammad {

// Samples are made in blocks aligned to the absolute index. A block is also a
// leaf of the moments' tree, so its size is part of the algorithm.
constexpr uint32_t kRowSize = 256;
constexpr uint32_t kBlockRows = 8;
constexpr uint32_t kBlockSize = kBlockRows * kRowSize;

constexpr int kPhiloxRounds = 10;

enum class Dtype : uint32_t { kF64, kF32, kF16, kBf16 };

// A seed, expanded into Philox's round keys, and a stream.
struct Generator {
  uint32_t keys[kPhiloxRounds][2];
  uint32_t stream_low;
  uint32_t stream_high;
};

// A shape and a scale, prepared for sampling.
template <typename T>
struct ParamsOf {
  T d;      // Marsaglia and Tsang's d.
  T c;      // 1 / (3 sqrt(d)).
  T boost;  // 2^-64 / shape below shape 1, else 0.
  T scale;
  T scale_fraction;  // scale = scale_fraction * 2^scale_exponent.
  T scale_exponent;
};

// The samples with indices [offset, offset + count) of one sequence.
struct Job {
  Generator generator;
  ParamsOf<double> params;
  uint64_t offset;
  uint64_t count;
  Dtype dtype;
  uint32_t log;  // Non-zero for log output.
};

GAMMAD_FN uint64_t FirstBlock(const Job& job) {
  return job.offset / kBlockSize;
}

// How many blocks a job of at least one sample touches.
GAMMAD_FN uint64_t BlockCount(const Job& job) {
  return (job.offset + job.count - 1) / kBlockSize - FirstBlock(job) + 1;
}

// The part of a block that a job covers, as positions in the block.
struct Window {
  uint64_t base;  // The index of the block's first sample.
  uint32_t begin;
  uint32_t end;
};

GAMMAD_FN Window WindowOf(const Job& job, uint64_t block) {
  const uint64_t base = block * kBlockSize;
  const uint64_t left = job.offset + job.count - base;
  return {base,
          job.offset > base ? static_cast<uint32_t>(job.offset - base) : 0,
          left < kBlockSize ? static_cast<uint32_t>(left) : kBlockSize};
}

GAMMAD_FN bool Contains(const Window& window, uint32_t position) {
  return position - window.begin < window.end - window.begin;
}

// The moments of a node of the tree. The mean and the central sums are in units
// of a power of two that follows from min and max, and are 0 once a value is
// infinite.
struct Summary {
  uint64_t count;
  uint64_t zeros;
  uint64_t infinities;
  double min;
  double max;
  double mean_high;
  double mean_low;
  double m2;
  double m3;
  double m4;
};

static_assert(sizeof(Job) == 160 && sizeof(Summary) == 80);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_JOB_H_
