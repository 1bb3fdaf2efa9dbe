// What a kernel is asked to make. Every target lays it out alike.
#ifndef GAMMAD_KERNELS_WORK_KERNEL_JOB_H_
#define GAMMAD_KERNELS_WORK_KERNEL_JOB_H_

// First, since OpenCL has its whole numbers from there.
#include "kernels/target.h"
// The rest.
#include "gammad/types.h"
#include "kernels/summaries/binning_plan.h"

namespace gammad {

// Samples are made in blocks aligned to the absolute index. A block is also a
// leaf of the moments' tree, so its size is part of the algorithm.
constexpr uint32_t kRowSize = 256;
constexpr uint32_t kBlockRows = 8;
constexpr uint32_t kBlockSize = kBlockRows * kRowSize;

constexpr int kPhiloxRounds = 10;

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

// A row of distributions/table.h.
using DistributionNumber = uint32_t;

// An operand is the value of one of a distribution's parameters.
constexpr uint32_t kMostOperands = 4;
constexpr uint32_t kMostPrepared = 6;

constexpr uint32_t kWholeRows = 0xFFFFFFFF;

constexpr uint32_t kListPadding = 16;

// The samples with indices [offset, offset + count) of one sequence, from any
// distribution.
struct KernelJob {
  PhiloxKeys generator;  // Of the family's own sequence.
  // Gamma's Params, if every operand is a scalar.
  double prepared[kMostPrepared];
  uint64_t offset;
  uint64_t count;
  Dtype dtype;
  uint32_t log;  // Non-zero for log output.
  DistributionNumber distribution;
  // Bit k is set if operand k is an array, with a value for each sample.
  uint32_t arrays;
  double scalars[kMostOperands];
  double floor;  // Smaller samples are raised to it. Only in-stream fills and
                 // the CPU read it.
  // The rest is for a distribution of rows. For any other, the width is 0.
  uint32_t width;
  uint32_t component;  // The only one to deliver, or kWholeRows.
  // The host's address of the operand's f64s, if every row has the same. Or 0.
  uint64_t shared_row;
  // For the CPU, the address of a list or 0. Sample i then has the index
  // list[i], and the offset is 0. It can be read up to a multiple of
  // kListPadding entries.
  uint64_t listed;
  // If the samples are f64s that a model has left on the job's device, where
  // the one with index 0 would be, plus 1. Otherwise 0.
  uint64_t stored;
};

static_assert(sizeof(KernelJob) == 240 && sizeof(MomentSums) == 80);

// How many values a sample has.
GAMMAD_FN uint32_t ValuesOf(const KernelJob& job) {
  return job.width != 0 && job.component == kWholeRows ? job.width : 1;
}

GAMMAD_FN uint64_t SampleBytes(const KernelJob& job) {
  return uint64_t{ValuesOf(job)} * SizeOf(job.dtype);
}

GAMMAD_FN uint64_t BytesOf(const KernelJob& job) {
  return job.count * SampleBytes(job);
}

// How far apart neighbouring samples' values of an operand lie: 1 in an array,
// and 0 for a scalar.
GAMMAD_FN uint32_t StrideOf(const KernelJob& job, uint32_t operand) {
  return job.arrays >> operand & 1;
}

// The same sequence over other indices.
GAMMAD_FN KernelJob SliceOf(KernelJob job, uint64_t offset, uint64_t count) {
  job.offset = offset;
  job.count = count;
  return job;
}

// The address of a stored sample.
GAMMAD_FN uint64_t StoredAt(const KernelJob& job, uint64_t index) {
  return job.stored - 1 + index * sizeof(double);
}

GAMMAD_FN uint64_t FirstBlock(const KernelJob& job) {
  return job.offset / kBlockSize;
}

// How many blocks a job of at least one sample touches.
GAMMAD_FN uint64_t BlockCount(const KernelJob& job) {
  return (job.offset + job.count - 1) / kBlockSize - FirstBlock(job) + 1;
}

// The part of a block that a job covers, as positions in the block.
struct Window {
  uint64_t base;  // The index of the block's first sample.
  uint32_t begin;
  uint32_t end;
};

GAMMAD_FN Window WindowOf(const KernelJob& job, uint64_t block) {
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

#include "kernels/arithmetic/keys-inl.h"

// `Params` is a struct of doubles.
template <typename Params>
GAMMAD_FN Params PreparedOf(const KernelJob& job) {
  static_assert(sizeof(Params) <= sizeof(job.prepared));
  Params params;
  __builtin_memcpy(&params, job.prepared, sizeof(params));
  return params;
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_WORK_KERNEL_JOB_H_
