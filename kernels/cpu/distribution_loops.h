// The loops of each row of the table, for one instruction set.
#ifndef GAMMAD_KERNELS_CPU_DISTRIBUTION_LOOPS_H_
#define GAMMAD_KERNELS_CPU_DISTRIBUTION_LOOPS_H_

#include <bit>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "kernels/cpu/kernel.h"

namespace gammad::cpu {

// Takes up to kBlockSize f64 values, in order. It may read whole vectors.
using RowSink = absl::FunctionRef<void(const double* values, uint32_t count)>;

// Of the job's sample i.
inline uint64_t IndexOf(const KernelJob& job, uint64_t i) {
  return job.listed != 0 ? std::bit_cast<const uint64_t*>(job.listed)[i]
                         : job.offset + i;
}

// Samples that each have their own seed and index. Both lists go on to a
// multiple of kWidest, as their operands do.
struct SeededSamples {
  static constexpr uint32_t kWidest = 16;
  static constexpr uint32_t kMost = 256;

  alignas(64) uint64_t seeds[kMost];
  alignas(64) uint64_t indices[kMost];
  uint64_t stream;
  uint32_t count;
};

struct DistributionLoops {
  uint32_t family;
  bool heavy;  // It solves an equation for each value.
  // Leaves the window's f64 samples in the block, and whole vectors around
  // them. The arrays are null if all operands are scalars. If not, an array
  // has a valid value for each position of those vectors, and a scalar fills
  // one vector.
  void (*block)(const KernelJob&, Window, const Arrays&, double*);
  // In that one's place, for rows. The arrays are of the job's first row.
  void (*rows)(const KernelJob&, const Arrays&, RowSink);
  // Null for rows.
  double (*sample_at)(const PhiloxKeys&, uint64_t, const LoneSample&);
  size_t (*first_refused)(const LoneSample&, const Arrays&, size_t);
  // Leaves each of those, or NaN if it needs a retry. Null if many would.
  void (*try_seeded)(const KernelJob&, const SeededSamples&, const Arrays&,
                     double*) = nullptr;
  // Makes such samples that are whole rows, of at most kBlockSize values in
  // all.
  void (*seeded_rows)(const KernelJob&, const SeededSamples&, const Arrays&,
                      RowSink) = nullptr;
};

// For the widest vectors that the CPU has.
const DistributionLoops& LoopsOf(DistributionNumber distribution);

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_DISTRIBUTION_LOOPS_H_
