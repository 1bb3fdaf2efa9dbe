// What loops.cc makes, for one instruction set. kernel.h
// describes each function, and sets the floating-point mode around it.
#ifndef GAMMAD_KERNELS_CPU_LOOPS_H_
#define GAMMAD_KERNELS_CPU_LOOPS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/cpu/kernel.h"

namespace gammad::cpu {

struct Loops {
  int64_t target;  // As Highway numbers them.
  void (*prepare)(KernelJob&);
  PhiloxKeys (*keys_for)(uint32_t family, uint64_t seed, uint64_t stream);
  void (*fill)(const KernelJob&, const Arrays&, std::byte*);
  void (*histogram)(const KernelJob&, const Binning&, uint32_t*);
  SlotTotals (*tally)(const KernelJob&, const TallyPlan&);
  MomentSums (*reduce)(const KernelJob&, uint64_t first_block, uint64_t blocks);
  MomentSums (*reduce_leaf)(uint64_t offset, std::span<const double>);
  MomentSums (*merge_all)(std::span<MomentSums>);
  size_t (*first_outside)(double, double, std::span<const double>);
  void (*invert)(std::span<double>);
};

// For the widest vectors that the CPU has.
const Loops& BestLoops();

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_LOOPS_H_
