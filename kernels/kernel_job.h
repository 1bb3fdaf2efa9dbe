// What a kernel is asked to make. Every target lays it out alike.
#ifndef GAMMAD_KERNELS_KERNEL_JOB_H_
#define GAMMAD_KERNELS_KERNEL_JOB_H_

#include "kernels/job.h"

namespace gammad {

// A row of distributions/table.h.
using DistributionNumber = uint32_t;

// An operand is the value of one of a distribution's parameters.
constexpr uint32_t kMostOperands = 4;
constexpr uint32_t kMostPrepared = 6;

constexpr uint32_t kWholeRows = 0xFFFFFFFF;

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
};

static_assert(sizeof(KernelJob) == 224);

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

#endif  // GAMMAD_KERNELS_KERNEL_JOB_H_
