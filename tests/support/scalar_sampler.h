// The arithmetic on one lane, and the plainest loop over it: one sample at a
// time, with no block, vector or list of open samples.
#ifndef GAMMAD_TESTS_SUPPORT_SCALAR_SAMPLER_H_
#define GAMMAD_TESTS_SUPPORT_SCALAR_SAMPLER_H_

#include <cstddef>
#include <cstring>
#include <vector>

#include "kernels/arithmetic/constants.h"
#include "tests/support/gamma_spec.h"

namespace gammad::scalar {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/distributions/gamma-inl.h"
// clang-format on

inline uint64_t SharedWord(const PhiloxKeys& generator, uint64_t index,
                           uint32_t draw) {
  const Words words =
      Draw(generator, Low(index) & ~kRowSize, High(index), draw);
  return (index & kRowSize) == 0 ? words.first : words.second;
}

template <typename DrawFunction>
double SampleFromWords(const Params& params, bool log, uint64_t first_word,
                       uint64_t boost_word, DrawFunction draw) {
  Step step = FirstStep(params, kLayers, first_word);
  for (uint32_t attempt = 0; !step.done; ++attempt) {
    step = RetryStep(params, kLayers, Bits(step.value_or_word), attempt, draw);
  }
  return Output(params, log, step.value_or_word, boost_word);
}

inline double Sample(const KernelJob& job, uint64_t index) {
  return SampleFromWords(PreparedOf<Params>(job), job.log != 0,
                         SharedWord(job.generator, index, kFirstAttemptDraw),
                         SharedWord(job.generator, index, kBoostDraw),
                         OwnDraws{job.generator, Low(index), High(index)});
}

inline std::vector<std::byte> Bytes(const KernelJob& job) {
  const size_t size = SizeOf(job.dtype);
  std::vector<std::byte> bytes(job.count * size);
  for (uint64_t i = 0; i < job.count; ++i) {
    const double x = Sample(job, job.offset + i);
    uint64_t bits = Bits(x);
    if (job.dtype == Dtype::kF32)
      bits = std::bit_cast<uint32_t>(static_cast<float>(x));
    if (job.dtype == Dtype::kF16) bits = Narrow(F16Format(), x).bits;
    if (job.dtype == Dtype::kBf16) bits = Narrow(Bf16Format(), x).bits;
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

}  // namespace gammad::scalar

#endif  // GAMMAD_TESTS_SUPPORT_SCALAR_SAMPLER_H_
