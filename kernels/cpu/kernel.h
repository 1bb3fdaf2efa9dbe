// The sampler on the calling thread, with the widest vectors that the CPU has.
//
// Every function is thread-safe, and computes in the default floating-point
// mode whatever rounding or flushing the caller has set.
#ifndef GAMMAD_KERNELS_CPU_KERNEL_H_
#define GAMMAD_KERNELS_CPU_KERNEL_H_

#include <span>

#include "kernels/job.h"

namespace gammad::cpu {

// The instruction set in use, such as "AVX2".
const char* TargetName();

// For a finite positive shape and scale.
ParamsOf<double> Prepare(double shape, double scale);

struct Law {
  double shape;
  double scale_or_rate;
  bool is_rate;
  bool log;
};

// One f64 sample, for valid parameters. Fill is quicker from a few dozen on.
double SampleAt(const PhiloxKeys& keys, uint64_t index, const Law& law);

// Writes job.count samples to `out`, which is aligned for job.dtype.
void Fill(const Job& job, void* out);

// Finite positive shapes and scales, from the job's first sample on.
struct Elements {
  const double* shapes;
  const double* scales;
  Strides strides;
};

// The same with a shape and a scale for each sample.
void FillEach(const Job& job, const Elements& elements, void* out);

// Adds each of the job's samples, 1 to 2^32 - 1 of them, to counts[its place].
void Histogram(const Job& job, const Binning& binning, uint32_t* counts);

// The summary of a job whose blocks are one node of the tree (see tree.h).
Summary Reduce(const Job& job);

// The parent of two nodes, neither of them empty.
Summary Merge(const Summary& left, const Summary& right);

// The node over a power of two of them. Overwrites them.
Summary MergeAll(std::span<Summary> nodes);

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_KERNEL_H_
