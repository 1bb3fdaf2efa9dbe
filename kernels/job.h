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

// Only counts can be kI64.
enum class Dtype : uint32_t { kF64, kF32, kF16, kBf16, kI64 };

GAMMAD_FN uint32_t SizeOf(Dtype dtype) {
  if (dtype == Dtype::kF64 || dtype == Dtype::kI64) return 8;
  return dtype == Dtype::kF32 ? 4 : 2;
}

// A seed, expanded into Philox's round keys, and a stream.
struct PhiloxKeys {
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

// The samples with indices [offset, offset + count) of one sequence of gammas.
// It stays for programs that use it. The kernels take a KernelJob, which can be
// of any distribution.
struct Job {
  PhiloxKeys generator;
  ParamsOf<double> params;
  uint64_t offset;
  uint64_t count;
  Dtype dtype;
  uint32_t log;  // Non-zero for log output.
};

template <typename AnyJob = Job>
GAMMAD_FN uint64_t FirstBlock(const AnyJob& job) {
  return job.offset / kBlockSize;
}

// How many blocks a job of at least one sample touches.
template <typename AnyJob = Job>
GAMMAD_FN uint64_t BlockCount(const AnyJob& job) {
  return (job.offset + job.count - 1) / kBlockSize - FirstBlock(job) + 1;
}

template <typename AnyJob = Job>
GAMMAD_FN uint64_t BytesOf(const AnyJob& job) {
  return job.count * SizeOf(job.dtype);
}

// The part of a block that a job covers, as positions in the block.
struct Window {
  uint64_t base;  // The index of the block's first sample.
  uint32_t begin;
  uint32_t end;
};

template <typename AnyJob = Job>
GAMMAD_FN Window WindowOf(const AnyJob& job, uint64_t block) {
  const uint64_t base = block * kBlockSize;
  const uint64_t left = job.offset + job.count - base;
  return {base,
          job.offset > base ? static_cast<uint32_t>(job.offset - base) : 0,
          left < kBlockSize ? static_cast<uint32_t>(left) : kBlockSize};
}

GAMMAD_FN bool Contains(const Window& window, uint32_t position) {
  return position - window.begin < window.end - window.begin;
}

// The start of the step of `step` positions in which the window begins.
GAMMAD_FN uint32_t Floor(const Window& window, uint32_t step) {
  return window.begin / step * step;
}

GAMMAD_FN bool IsWhole(const Window& window) {
  return window.end - window.begin == kBlockSize;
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

// For a job in which each sample has its own shape and scale, in two arrays
// that take the place of job.params: 1 for an array, and 0 where one value
// serves all.
struct Strides {
  uint32_t shapes;
  uint32_t scales;
};

constexpr uint32_t kMaxBins = 4096;
// A value is below the bins, in one, or above them.
constexpr uint32_t kMaxPlaces = kMaxBins + 2;
constexpr uint32_t kCellCount = 4096;

// Cuts the line into cells, evenly in x or in its logarithm.
struct CellMap {
  double low;
  double density;
  uint32_t logarithmic;
};

// A histogram's edges, with an index that leaves a step or two of search.
struct Binning {
  CellMap map;
  uint64_t checked_block;  // On a GPU, 1 + the block to count apart too, or 0.
  uint32_t edge_count;
  uint32_t first_step;  // Of a binary search that spans the fullest cell.
  uint16_t edges_before[kCellCount];
  double edges[kMaxBins + 2];  // NaN follows the last, and is never at most x.
};

static_assert(sizeof(Job) == 160 && sizeof(Summary) == 80);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_JOB_H_
