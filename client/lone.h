// A sample from a caller's names and numbers, with none of a fill's work on
// arrays and messages. Whatever is amiss, it leaves to a fill.
#ifndef GAMMAD_CLIENT_LONE_H_
#define GAMMAD_CLIENT_LONE_H_

#include <array>
#include <limits>

#include "engine/in_process/few.h"
#include "gammad/rng.h"
#include "kernels/work/names.h"

namespace gammad {

class NamedSample {
 public:
  // `row` may be what FindRow gives for a wrong name.
  NamedSample(DistributionNumber row, bool log, Dtype dtype)
      : sample_{row, kDefaults[row], 0, log, dtype},
        sound_(row < kDistributions.size()) {}

  [[gnu::always_inline]] NamedSample(const Distribution& distribution, bool log,
                                     Dtype dtype)
      : NamedSample(FindRow(distribution.name), log, dtype) {
    sound_ &= !distribution.model && distribution.width == 0 &&
              !distribution.component;
    for (const Argument& argument : distribution.arguments) {
      sound_ &= argument.is_scalar();
      Give(argument.name, argument.value);
    }
  }

  explicit NamedSample(const Gamma& gamma)
      : sample_{kGamma,
                {gamma.shape, gamma.rate.value_or(gamma.scale.value_or(1))},
                gamma.rate ? 2U : 0U,
                gamma.log},
        sound_(!gamma.scale || !gamma.rate) {}

  [[gnu::always_inline]] void Give(absl::string_view name, double value) {
    if (!sound_) return;
    const auto [k, reciprocal] = FindOperand(sample_.distribution, name);
    sound_ = k != kMostOperands && (given_ >> k & 1) == 0;
    if (!sound_) return;
    given_ |= 1U << k;
    sample_.scalars[k] = value;
    sample_.reciprocals |= uint32_t{reciprocal} << k;
  }

  // These two return false if they have done nothing.

  [[gnu::always_inline]] bool Take(Rng& rng, uint64_t count, void* out) const {
    if (!sound_ || count - 1 >= FewSamples::kMost || out == nullptr)
      return false;
    FewSamples* const few = FewSamples::Of(sample_);
    if (few == nullptr) return false;
    Position at;
    if (!rng.TrySkip(count, at)) return false;
    few->Fill(at, count, out);
    return true;
  }

  [[gnu::always_inline]] bool At(const Position& at, double& x) const {
    FewSamples* const few =
        sound_ && at.offset < kIndexLimit ? FewSamples::Of(sample_) : nullptr;
    if (few != nullptr) few->Fill(at, 1, &x);
    return few != nullptr;
  }

 private:
  // A parameter that is required starts as NaN, which no range has.
  static constexpr auto kDefaults = [] {
    std::array<std::array<double, kMostOperands>, kTable.size() + 1> rows = {};
    for (const DistributionInfo& info : kTable) {
      std::ranges::transform(
          info.parameters(), rows[info.number].begin(),
          [](const Parameter& one) {
            return one.required ? std::numeric_limits<double>::quiet_NaN()
                                : one.otherwise;
          });
    }
    return rows;
  }();

  cpu::LoneSample sample_;
  bool sound_;
  uint32_t given_ = 0;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_LONE_H_
