// The CPU's loops for one distribution, which the macros of
// cmake/distribution.h.in name. It is compiled once for each.
#include "kernels/cpu/loops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/arithmetic/constants.h"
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
#include GAMMAD_DISTRIBUTION_FILE
}  // namespace one

#include "kernels/cpu/lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include GAMMAD_DISTRIBUTION_FILE
#include "kernels/cpu/operands-inl.h"
#include "kernels/cpu/list-inl.h"
#include "kernels/cpu/draw-inl.h"
#include GAMMAD_CPU_LOOPS
#include "kernels/cpu/fill-inl.h"
#include "kernels/cpu/reduce-inl.h"
#include "kernels/cpu/histogram-inl.h"
// clang-format on

void Prepare(KernelJob& job) {
  const auto params = one::GAMMAD_DISTRIBUTION::Prepare(
      [&](uint32_t k) GAMMAD_INLINE { return job.scalars[k]; });
  static_assert(sizeof(params) <= sizeof(job.prepared));
  std::memcpy(job.prepared, &params, sizeof(params));
}

double SampleAt(const PhiloxKeys& keys, uint64_t index,
                const LoneSample& sample) {
  using Chosen = one::GAMMAD_DISTRIBUTION;
  const auto operand = [&](uint32_t k) GAMMAD_INLINE {
    return (sample.reciprocals >> k & 1) != 0 ? 1 / sample.scalars[k]
                                              : sample.scalars[k];
  };
  return Chosen::Sample(Chosen::Prepare(operand),
                        {keys, index, one::IsInOddRow(index)}, sample.log);
}

const Loops& ForThisTarget() {
  static constexpr Loops kLoops = {HWY_TARGET, Prepare,   SampleAt, Fill,
                                   FillEach,   Histogram, Reduce,   MergeAll};
  return kLoops;
}

}  // namespace
}  // namespace gammad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gammad::cpu {

HWY_EXPORT(ForThisTarget);

template <>
const Loops& LoopsOf<GAMMAD_DISTRIBUTION_NUMBER>() {
  return HWY_DYNAMIC_DISPATCH(ForThisTarget)();
}

}  // namespace gammad::cpu
#endif
