// Helpers that several suites use.
#ifndef GAMMAD_TESTS_SUPPORT_TESTING_H_
#define GAMMAD_TESTS_SUPPORT_TESTING_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "gtest/gtest.h"
#include "kernels/cpu/kernel.h"
#include "kernels/summaries/subtrees.h"
#include "kernels/work/work.h"
#include "tests/support/gamma_spec.h"

#define ASSERT_OK(expression)                                 \
  do {                                                        \
    const absl::Status& asserted_ = absl::Status(expression); \
    ASSERT_TRUE(asserted_.ok()) << asserted_;                 \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                                \
  ASSERT_OK(result.status());                                \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSERT_OK_AND_ASSIGN(target, expression) \
  ASSERT_OK_AND_ASSIGN_VIA(GAMMAD_CONCAT(result_, __LINE__), target, expression)

namespace gammad {

inline auto BitsOf(const MomentSums& summary) {
  return std::bit_cast<std::array<uint64_t, sizeof(MomentSums) / 8>>(summary);
}

inline testing::AssertionResult SameBytes(std::span<const std::byte> expected,
                                          const std::byte* actual) {
  const auto wrong =
      std::mismatch(expected.begin(), expected.end(), actual).first;
  if (wrong == expected.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "byte " << wrong - expected.begin()
                                     << " of " << expected.size() << " differs";
}

inline std::string Describe(const GammaSpec& spec) {
  return absl::StrFormat(
      "shape %a scale %a seed %d stream %d offset %d count %d %s%s", spec.shape,
      spec.scale, spec.seed, spec.stream, spec.offset, spec.count,
      NameOf(spec.dtype), spec.log ? " log" : "");
}

// Any valid spec of up to `most` samples, leaning toward small counts and
// ordinary shapes.
inline GammaSpec RandomSpec(std::mt19937_64& random, uint64_t most) {
  const auto power = [&random](double base, double low, double high) {
    return std::pow(base, std::uniform_real_distribution(low, high)(random));
  };
  const bool extreme = random() % 4 == 0;
  return {
      .shape = extreme ? power(10, -323, 308) : power(10, -3, 4),
      .scale = extreme ? power(10, -323, 308) : power(10, -6, 6),
      .seed = random(),
      .stream = random(),
      .offset = std::min(random() >> (8 + random() % 56), kIndexLimit - most),
      .count = static_cast<uint64_t>(power(static_cast<double>(most), 0, 1)),
      .dtype = kDtypes.at(random() % kDtypes.size()),
      .log = random() % 3 == 0};
}

inline std::vector<std::byte> CpuBytes(const KernelJob& job) {
  std::vector<std::byte> bytes(BytesOf(job));
  cpu::Fill(job, bytes.data());
  return bytes;
}

inline std::vector<std::byte> CpuBytes(const GammaSpec& spec) {
  return CpuBytes(GammaJob(spec));
}

inline std::vector<double> CpuValues(const GammaSpec& spec) {
  const std::vector<std::byte> bytes = CpuBytes(spec);
  std::vector<double> values(spec.count);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = Widen(spec.dtype, bytes.data(), i);
  }
  return values;
}

// The state of a range, from nodes of at most `max_blocks`.
inline MomentsState CpuState(const KernelJob& job,
                             uint64_t max_blocks = kIndexLimit) {
  MomentsState state;
  for (uint64_t done = 0; done < job.count;) {
    const uint64_t offset = job.offset + done;
    const uint64_t count =
        FirstSubtreeCount(offset, job.count - done, max_blocks);
    EXPECT_TRUE(
        state.Append({offset, cpu::Reduce(SliceOf(job, offset, count))}).ok());
    done += count;
  }
  return state;
}

inline MomentsState CpuState(const GammaSpec& spec,
                             uint64_t max_blocks = kIndexLimit) {
  return CpuState(GammaJob(spec), max_blocks);
}

}  // namespace gammad

#endif  // GAMMAD_TESTS_SUPPORT_TESTING_H_
