// What the CPU does with blocks of samples, whatever their distribution.
#include "kernels/cpu/loops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/distribution_loops.h"
#include "kernels/distributions/table.h"

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace gammad::cpu::HWY_NAMESPACE {
namespace {

namespace one {
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/summary-inl.h"
#include "kernels/arithmetic/variates-inl.h"
}  // namespace one

#include "kernels/cpu/lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/cpu/list-inl.h"
#include "kernels/cpu/operands-inl.h"
#include "kernels/cpu/fill-inl.h"
#include "kernels/cpu/reduce-inl.h"
#include "kernels/cpu/histogram-inl.h"
#include "kernels/cpu/tally-inl.h"
// clang-format on

void Prepare(KernelJob& job) {
  const auto params = one::PrepareParams(job.scalars[0], job.scalars[1]);
  static_assert(sizeof(params) == sizeof(job.prepared));
  std::memcpy(job.prepared, &params, sizeof(params));
}

PhiloxKeys KeysFor(uint32_t family, uint64_t seed, uint64_t stream) {
  return one::FamilyKeys(KeysOf(seed, stream), family);
}

size_t FirstOutside(double lowest, double highest,
                    std::span<const double> values) {
  const auto within = [&](size_t i) GAMMAD_INLINE {
    const F64 x = Load(&values[i]);
    return And(x >= lowest, F64(highest) >= x);
  };
  size_t i = 0;
  while (i + 2 * kLanes <= values.size() &&
         All(And(within(i), within(i + kLanes))))
    i += 2 * kLanes;
  while (i < values.size() && values[i] >= lowest && values[i] <= highest) ++i;
  return i;
}

void Invert(std::span<double> values) {
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes)
    Store(1.0 / Load(&values[i]), &values[i]);
  for (; i < values.size(); ++i) values[i] = 1 / values[i];
}

const Loops& ForThisTarget() {
  static constexpr Loops kLoops = {
      HWY_TARGET, Prepare,    KeysFor,  Fill,         Histogram, Tally,
      Reduce,     ReduceLeaf, MergeAll, FirstOutside, Invert};
  return kLoops;
}

}  // namespace
}  // namespace gammad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gammad::cpu {

HWY_EXPORT(ForThisTarget);

const Loops& BestLoops() { return HWY_DYNAMIC_DISPATCH(ForThisTarget)(); }

}  // namespace gammad::cpu
#endif
