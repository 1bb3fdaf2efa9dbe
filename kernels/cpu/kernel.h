// The sampler on the calling thread, with the widest vectors that the CPU has.
//
// Every function is thread-safe, and computes in the default floating-point
// mode whatever rounding or flushing the caller has set.
#ifndef GAMMAD_KERNELS_CPU_KERNEL_H_
#define GAMMAD_KERNELS_CPU_KERNEL_H_

#include <array>
#include <span>

#include "kernels/summaries/tally.h"
#include "kernels/work/kernel_job.h"
#include "kernels/work/runs.h"

namespace gammad::cpu {

// The instruction set in use, such as "AVX2".
const char* TargetName();

// Sets job.prepared from gamma's valid scalars.
void Prepare(KernelJob& job);

// Of the sequence that a distribution takes its random words from. They are
// valid until the thread's next call.
const PhiloxKeys& KeysFor(DistributionNumber distribution, uint64_t seed,
                          uint64_t stream);

// What one f64 sample needs beside its place in a sequence.
struct LoneSample {
  DistributionNumber distribution;
  std::array<double, kMostOperands> scalars;
  uint32_t reciprocals;  // Bit k is set if operand k is 1 / scalars[k].
  bool log;
  Dtype dtype = Dtype::kF64;  // What the caller will round it to.
};

inline LoneSample LoneOf(const KernelJob& job) {
  const auto& [a, b, c, d] = job.scalars;
  return {job.distribution, {a, b, c, d}, 0, job.log != 0, job.dtype};
}

// Whether SampleAt serves the distribution.
bool HasLoneSamples(DistributionNumber distribution);

// For valid operands. Fill is quicker from a few samples on.
double SampleAt(const PhiloxKeys& keys, uint64_t index,
                const LoneSample& sample);

// For each operand that is an array, its valid elements from the job's first
// sample on.
using Arrays = std::array<const double*, kMostOperands>;

// The first value that is not from `lowest` to `highest`, or their number.
size_t FirstOutside(double lowest, double highest,
                    std::span<const double> values);

// Replaces each value by its reciprocal.
void Invert(std::span<double> values);

// The first of `count` samples whose operands do not go together, or `count`.
// An array that is null means the scalar of `like`.
size_t FirstRefused(const LoneSample& like, const Arrays& arrays, size_t count);

// Whether its operands, each in its range, go together.
inline bool Allows(const LoneSample& sample) {
  return FirstRefused(sample, {}, 1) == 1;
}

// Writes job.count samples to `out`, which is aligned for job.dtype.
void Fill(const KernelJob& job, void* out, const Arrays& arrays = {});

// The same, where sample i has the index indices[i], which is below 2^56.
void FillListed(const KernelJob& job, const uint64_t* indices, void* out,
                Arrays arrays);

// The sequences of some runs. With no seeds, each has the job's.
struct RunSequences {
  const Runs& runs;
  const uint64_t* seeds;
  uint64_t stream;
};

// The same for job.count samples of the runs, from sample `first` on.
void FillRuns(const KernelJob& job, const RunSequences& sequences,
              uint64_t first, void* out, Arrays arrays);

// Adds each of the job's samples, 1 to 2^32 - 1 of them, to counts[its place].
void Histogram(const KernelJob& job, const Binning& binning, uint32_t* counts);

// For 1 to 2^32 - 1 samples.
SlotTotals Tally(const KernelJob& job, const TallyPlan& plan);

// The summary of a job whose blocks are one subtree (see summaries/subtrees.h).
MomentSums Reduce(const KernelJob& job);

// The same for samples that have been made already, which lie in one block.
MomentSums ReduceLeaf(uint64_t offset, std::span<const double> values);

// The parent of two nodes, neither of them empty.
MomentSums Merge(const MomentSums& left, const MomentSums& right);

// The node over a power of two of them. Overwrites them.
MomentSums MergeAll(std::span<MomentSums> nodes);

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_KERNEL_H_
