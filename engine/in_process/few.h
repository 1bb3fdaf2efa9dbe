// A few samples at a time, of parameters that are numbers. To set up a fill
// takes longer than they do. So while a thread keeps to one sequence and one
// set of parameters, it makes their samples ahead. A sample depends on nothing
// else, so what is kept is right for any generator, and in a forked child.
#ifndef GAMMAD_ENGINE_IN_PROCESS_FEW_H_
#define GAMMAD_ENGINE_IN_PROCESS_FEW_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>

#include "common/per_thread.h"
#include "gammad/position.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/work.h"

namespace gammad {

// What the calling thread has last drawn from one distribution.
class FewSamples {
 public:
  static constexpr uint64_t kMost = 128;

  // Null unless the sample is valid at a glance, and this CPU has passed its
  // test. A fill then makes it, or says what is wrong.
  [[gnu::always_inline]] static FewSamples* Of(const cpu::LoneSample& sample) {
    if (sample.distribution >= kDistributions.size()) return nullptr;
    FewSamples& few = PerThread<
        std::array<FewSamples, kDistributions.size()>>()[sample.distribution];
    if (few.Holds(sample)) return &few;
    if (!IsValid(sample)) return nullptr;
    if (few.sample_.distribution != sample.distribution &&
        !few.Begin(sample.distribution))
      return nullptr;
    few.Hold(sample);
    return &few;
  }

  // From 1 to kMost samples, whose indices are valid.
  [[gnu::always_inline]] void Fill(const Position& at, uint64_t count,
                                   void* out) {
    if (at.seed != seed_ || at.stream != stream_) Follow(at.seed, at.stream);
    const uint64_t i = at.offset - first_;
    // A run may skip a few indices, which other distributions have taken.
    if (at.offset - next_ > 4 * count) began_ = at.offset;
    next_ = at.offset + count;
    if (i >= made_ || count > made_ - i) {
      return at.offset - began_ < kShortRun
                 ? MakeJust({at.offset, count}, out)
                 : MakeAhead({at.offset, count}, out);
    }
    const size_t size = SizeOf(sample_.dtype);
    if (count * size == sizeof(double)) {
      std::memcpy(out, ahead_->data() + i * size, sizeof(double));
    } else {
      std::memcpy(out, ahead_->data() + i * size, count * size);
    }
  }

 private:
  static constexpr uint64_t kShortRun = 32;
  // Two rows share their random words.
  static constexpr uint64_t kMostAhead = 2 * kRowSize;

  [[gnu::always_inline]] bool Holds(const cpu::LoneSample& sample) const {
    // With &&, g++ would load neighbours at once, and wait for their stores.
    uint64_t differs = (sample.distribution ^ sample_.distribution) |
                       (sample.reciprocals ^ sample_.reciprocals) |
                       (sample.log ^ sample_.log) |
                       (sample.dtype != sample_.dtype);
#pragma GCC unroll 4
    for (size_t k = 0; k < kMostOperands; ++k)
      differs |= std::bit_cast<uint64_t>(sample.scalars[k]) ^
                 std::bit_cast<uint64_t>(sample_.scalars[k]);
    return differs == 0;
  }

  [[gnu::always_inline]] static bool IsValid(const cpu::LoneSample& sample) {
    const DistributionInfo& info = kTable[sample.distribution];
    if (info.has_rows() || (sample.log && !info.has_log()) ||
        (sample.dtype == Dtype::kI64 && !info.has_counts()))
      return false;
#pragma GCC unroll 4
    for (size_t k = 0; k < kMostOperands; ++k) {
      const Parameter& parameter = info.slots[k];
      if (parameter.name != nullptr &&
          !IsPlainlyIn(
              (sample.reciprocals >> k & 1) != 0 ? kAboveZero : parameter.range,
              sample.scalars[k]))
        return false;
    }
    // With a copy, the sample can stay in registers.
    return info.rule == nullptr || cpu::Allows(cpu::LoneSample(sample));
  }

  void Forget() {
    made_ = 0;
    next_ = ~kIndexLimit;
  }

  // Member by member, for the same reason as in Holds.
  [[gnu::always_inline]] void Hold(const cpu::LoneSample& sample) {
    const auto [distribution, scalars, reciprocals, log, dtype] = sample;
    sample_ = {distribution,
               {scalars[0], scalars[1], scalars[2], scalars[3]},
               reciprocals,
               log,
               dtype};
    Forget();
  }

  [[gnu::always_inline]] void MakeJust(Range range, void* out) const {
    if (range.count != 1 || SizeOf(sample_.dtype) != sizeof(double))
      return MakeByAFill(range, out);
    const double x = cpu::SampleAt(keys_, range.offset, sample_);
    if (sample_.dtype == Dtype::kF64) {
      *static_cast<double*>(out) = x;
    } else {
      *static_cast<int64_t*>(out) = static_cast<int64_t>(x);
    }
  }

  bool Begin(DistributionNumber distribution);
  void Follow(uint64_t seed, uint64_t stream);
  void MakeAhead(Range range, void* out);
  void MakeByAFill(Range range, void* out) const;

  cpu::LoneSample sample_ = {kTable.size(), {}, 0, false};
  uint64_t seed_ = 0;
  uint64_t stream_ = 0;
  PhiloxKeys keys_;
  // Of the draws that have followed each other closely.
  uint64_t began_ = 0;
  uint64_t next_ = 0;
  // Of the samples that were made ahead.
  uint64_t first_ = 0;
  uint64_t made_ = 0;
  using Bytes = std::array<std::byte, kMostAhead * sizeof(double)>;
  std::unique_ptr<Bytes> ahead_;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_IN_PROCESS_FEW_H_
