// One sample at a time. What a fill does for arrays would take several times as
// long as the sample.
#ifndef GAMMAD_CLIENT_LONE_H_
#define GAMMAD_CLIENT_LONE_H_

#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "gammad/position.h"
#include "gammad/rng.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {

// Whether it is valid at a glance, and this CPU has passed its test. If not, a
// fill makes the sample or says what is wrong.
bool IsReady(const cpu::LoneSample& sample);

// Each is empty unless the sample is ready.
std::optional<cpu::LoneSample> LoneSampleOf(DistributionNumber distribution,
                                            std::span<const NamedValue> values,
                                            bool log, Dtype dtype);
std::optional<cpu::LoneSample> LoneSampleOf(const Distribution& distribution,
                                            bool log);

// It is not checked, and leaves out a scale that is given beside a rate.
inline cpu::LoneSample LoneSampleOf(const Gamma& gamma) {
  return {kGamma,
          {gamma.shape, gamma.rate.value_or(gamma.scale.value_or(1))},
          gamma.rate ? 2U : 0U,
          gamma.log};
}

inline double SampleAt(const Position& at, const cpu::LoneSample& sample) {
  return cpu::SampleAt(cpu::KeysFor(sample.distribution, at.seed, at.stream),
                       at.offset, sample);
}

}  // namespace gammad

#endif  // GAMMAD_CLIENT_LONE_H_
