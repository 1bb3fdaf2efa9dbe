#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/arithmetic/constants.h"
#include "kernels/gamma_spec.h"
#include "tests/bench/bench.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/normal_source/cpu.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace gammad::bench::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/distributions/gamma-inl.h"
#include "tests/bench/normal_source/first_attempt-inl.h"
// clang-format on

// Returns how many samples the attempts settled.
int FirstAttempts(const KernelJob& job, bool ziggurat, double* out) {
  const Params params = PrepareParams(job.scalars[0], job.scalars[1]);
  int settled = 0;
  for (uint32_t i = 0; i < kBlockSize; i += 2 * kLanes) {
    const Words words = Draw(job.generator, Low(Iota(i)), 0U, 0);
    const Pair pair = ziggurat ? ZigguratPair(params, kLayers, words)
                               : BoxMullerPair(params, words);
    Store(pair.first.value_or_word, out + i);
    Store(pair.second.value_or_word, out + i + kLanes);
    settled += std::popcount(MaskBits(pair.first.done) << kLanes |
                             MaskBits(pair.second.done));
  }
  return settled;
}

}  // namespace
}  // namespace gammad::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gammad::bench {

HWY_EXPORT(FirstAttempts);

void AddNormalSourceCases() {
  for (const bool ziggurat : {true, false}) {
    AddCase(ziggurat ? "first_attempt/ziggurat" : "first_attempt/box_muller",
            kBlockSize, [ziggurat, job = GammaJob({.shape = 2.3335})] {
              alignas(64) std::array<double, kBlockSize> out;
              return HWY_DYNAMIC_DISPATCH(FirstAttempts)(
                         job, ziggurat, out.data()) > 0.9 * kBlockSize
                         ? absl::OkStatus()
                         : absl::InternalError(
                               "the first attempts settled too little");
            });
  }
  Compare("first_attempt/ziggurat", {"first_attempt/box_muller"});
}

}  // namespace gammad::bench
#endif
