// What a kernel is asked to make. Every target lays it out alike.
#ifndef GAMMAD_KERNELS_KERNEL_JOB_H_
#define GAMMAD_KERNELS_KERNEL_JOB_H_

#include "kernels/job.h"

namespace gammad {

// A row of distributions/table.h.
using DistributionNumber = uint32_t;

// An operand is the value of one of a distribution's parameters.
constexpr uint32_t kMostOperands = 4;
constexpr uint32_t kMostPrepared = 12;

// The samples with indices [offset, offset + count) of one sequence, from any
// distribution.
struct KernelJob {
  PhiloxKeys generator;
  // The distribution's Params, if every operand is a scalar.
  double prepared[kMostPrepared];
  uint64_t offset;
  uint64_t count;
  Dtype dtype;
  uint32_t log;  // Non-zero for log output.
  DistributionNumber distribution;
  // Bit k is set if operand k is an array, with a value for each sample.
  uint32_t arrays;
  double scalars[kMostOperands];
};

static_assert(sizeof(KernelJob) == 248);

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
