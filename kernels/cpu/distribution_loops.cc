// Every distribution's samples, a block at a time. cmake/Distributions.cmake
// writes the two files that list the table's rows.
#include "kernels/cpu/distribution_loops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/per_thread.h"
#include "kernels/arithmetic/constants.h"
#include "kernels/distributions/table.h"

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/distribution_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace gammad::cpu::HWY_NAMESPACE {
namespace {

namespace one {
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "kernels/arithmetic/variates-inl.h"
#include "distributions/all-inl.h"
}  // namespace one

#include "kernels/cpu/lanes-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "distributions/all-inl.h"
#include "kernels/cpu/list-inl.h"
#include "kernels/cpu/draw-inl.h"
#include "kernels/cpu/gamma_variates-inl.h"
#include "kernels/cpu/gamma/params-inl.h"
#include "kernels/cpu/count_verdict-inl.h"
#include "kernels/cpu/workspace-inl.h"
#include "kernels/cpu/count_steps-inl.h"
#include "kernels/cpu/counts-inl.h"
#include "kernels/cpu/parts-inl.h"
#include "kernels/cpu/regions-inl.h"
#include "kernels/cpu/plain-inl.h"
#include "kernels/cpu/gamma-inl.h"
#include "kernels/cpu/rows-inl.h"
#include "kernels/cpu/count_rows-inl.h"
#include "kernels/cpu/seeded-inl.h"
// clang-format on

template <typename One>
double SampleAt(const PhiloxKeys& keys, uint64_t index,
                const LoneSample& sample) {
  const auto operand = [&](uint32_t k) GAMMAD_INLINE {
    return (sample.reciprocals >> k & 1) != 0 ? 1 / sample.scalars[k]
                                              : sample.scalars[k];
  };
  return one::WholeSample<One>(
      One::Prepare(operand, {sample.dtype, sample.log}), keys, +kLayers, index,
      sample.log);
}

template <typename D, typename One>
size_t FirstRefused(const LoneSample& like, const Arrays& arrays,
                    size_t count) {
  const Delivery delivery = {like.dtype, like.log};
  size_t i = 0;
  const auto vector = [&](uint32_t k) GAMMAD_INLINE {
    return arrays[k] != nullptr ? Load(arrays[k] + i) : F64(like.scalars[k]);
  };
  const auto scalar = [&](uint32_t k) GAMMAD_INLINE {
    return arrays[k] != nullptr ? arrays[k][i] : like.scalars[k];
  };
  while (i + kLanes <= count && All(D::Allows(vector, delivery))) i += kLanes;
  while (i < count && One::Allows(scalar, {like.dtype, like.log})) ++i;
  return i;
}

template <DistributionNumber kNumber, typename D, typename One>
constexpr DistributionLoops LoopsFor() {
  static_assert(D::kOperands == InfoOf(kNumber).parameters().size());
  static_assert(D::kCounts == InfoOf(kNumber).has_counts());
  static_assert(D::kFamily == 0 || D::kFamily == kNumber);
  DistributionLoops loops = {D::kFamily, D::kEffort == Effort::kHeavy,
                             nullptr,    nullptr,
                             nullptr,    FirstRefused<D, One>};
  if constexpr (D::kEffort == Effort::kRows && D::kCounts) {
    loops.rows = MakeCountRows<D, One>;
  } else if constexpr (D::kEffort == Effort::kRows) {
    loops.rows = MakeRows<D>;
    if constexpr (kLanes > 1) loops.seeded_rows = MakeSeededRows<D>;
  } else {
    loops.block = MakeBlock<D>;
    if constexpr (kNumber != kGamma &&
                  std::is_same_v<typename D::Params, Params>)
      loops.block = MakeAliasBlock<D, One>;
    loops.sample_at = SampleAt<One>;
    static_assert(SeededSamples::kWidest % kLanes == 0);
    if constexpr (kLanes > 1 &&
                  (D::kEffort == Effort::kLight || HasIndependentParts<D>))
      loops.try_seeded = TrySeeded<D>;
  }
  return loops;
}

const DistributionLoops& ForThisTarget(DistributionNumber distribution) {
#define GAMMAD_ROW(number, Type) LoopsFor<number, Type, one::Type>(),
  static constexpr std::array kDistributionLoops = {
#include "distributions/rows.inc"
  };
#undef GAMMAD_ROW
  return kDistributionLoops.at(distribution);
}

}  // namespace
}  // namespace gammad::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gammad::cpu {

HWY_EXPORT(ForThisTarget);

const DistributionLoops& LoopsOf(DistributionNumber distribution) {
  return HWY_DYNAMIC_DISPATCH(ForThisTarget)(distribution);
}

}  // namespace gammad::cpu
#endif
