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
#include "engine/in_process/cpu.h"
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
        !PrepareCpu(sample.distribution).ok())
      return nullptr;
    few.sample_ = sample;
    few.Forget();
    return &few;
  }

  // From 1 to kMost samples, whose indices are valid.
  [[gnu::always_inline]] void Fill(const Position& at, uint64_t count,
                                   void* out) {
    if (at.seed != seed_ || at.stream != stream_) {
      seed_ = at.seed;
      stream_ = at.stream;
      Forget();
    }
    const uint64_t i = at.offset - first_;
    if (i >= made_ || count > made_ - i) return Make(at.offset, count, out);
    next_ = at.offset + count;
    const size_t size = SizeOf(sample_.dtype);
    if (count * size == sizeof(double)) {
      std::memcpy(out, ahead_->data() + i * size, sizeof(double));
    } else {
      std::memcpy(out, ahead_->data() + i * size, count * size);
    }
  }

 private:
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
    return info.rule == nullptr || cpu::Allows(sample);
  }

  void Forget() {
    made_ = 0;
    next_ = ~kIndexLimit;
  }

  void Make(uint64_t offset, uint64_t count, void* out);
  void MakeJust(Range range, void* out) const;

  cpu::LoneSample sample_ = {kTable.size(), {}, 0, false};
  uint64_t seed_ = 0;
  uint64_t stream_ = 0;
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
