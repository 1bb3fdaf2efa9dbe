// What loops.cc makes of one distribution, for one instruction set. kernel.h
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
  double (*sample_at)(const PhiloxKeys&, uint64_t, const LoneSample&);
  void (*fill)(const KernelJob&, std::byte*);
  void (*fill_each)(const KernelJob&, const Arrays&, std::byte*);
  void (*histogram)(const KernelJob&, const Binning&, uint32_t*);
  Summary (*reduce)(const KernelJob&, uint64_t first_block, uint64_t blocks);
  Summary (*merge_all)(std::span<Summary>);
};

// For the widest vectors that the CPU has.
template <DistributionNumber kNumber>
const Loops& LoopsOf();

}  // namespace gammad::cpu

#endif  // GAMMAD_KERNELS_CPU_LOOPS_H_
