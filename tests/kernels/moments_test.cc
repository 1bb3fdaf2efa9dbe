#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "gammad/results.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

// Sums in long double with the rounding errors carried along, which is good to
// about 2^-120. The service's tests repeat some cases in exact fractions.
class Sum {
 public:
  void Add(long double x) {
    const long double sum = high_ + x;
    const long double from_x = sum - high_;
    low_ += (high_ - (sum - from_x)) + (x - from_x);
    high_ = sum;
  }
  long double value() const { return high_ + low_; }

 private:
  long double high_ = 0;
  long double low_ = 0;
};

template <typename Term>
long double MeanOf(const std::vector<double>& values, Term term) {
  Sum sum;
  for (const double x : values) sum.Add(term(static_cast<long double>(x)));
  return sum.value() / static_cast<long double>(values.size());
}

void ExpectAccurate(const GammaSpec& spec) {
  SCOPED_TRACE(Describe(spec));
  const std::vector<double> values = CpuValues(spec);
  const Moments moments = MomentsOf(CpuState(spec).Root());
  ASSERT_EQ(moments.count, spec.count);
  EXPECT_EQ(moments.min, std::ranges::min(values));
  EXPECT_EQ(moments.max, std::ranges::max(values));
  EXPECT_EQ(moments.zeros, std::ranges::count(values, 0.0));
  EXPECT_EQ(moments.infinities, std::ranges::count_if(values, [](double x) {
              return std::isinf(x);
            }));
  if (moments.infinities != 0) {
    EXPECT_FALSE(moments.mean || moments.variance || moments.skewness ||
                 moments.excess_kurtosis);
    return;
  }

  const long double mean = MeanOf(values, [](auto x) { return x; });
  const long double magnitude =
      MeanOf(values, [](auto x) { return std::abs(x); });
  if (std::isnormal(static_cast<double>(mean))) {
    EXPECT_LE(std::abs(moments.mean.value_or(NAN) - mean), 1e-12 * magnitude);
  }
  const long double rest = MeanOf(values, [&](auto x) { return x - mean; });
  const auto central = [&](int power) {
    return MeanOf(values, [&](auto x) {
      const long double z = x - mean - rest;
      return z * z * (power == 2 ? 1 : z) * (power == 4 ? z : 1);
    });
  };
  const long double m2 = central(2);
  const auto n = static_cast<long double>(spec.count);
  if (const long double variance = m2 * n / (n - 1);
      std::isnormal(static_cast<double>(variance))) {
    EXPECT_LE(std::abs(moments.variance.value_or(NAN) / variance - 1), 1e-12);
  }
  ASSERT_EQ(moments.skewness.has_value(), m2 > 0);
  if (m2 > 0) {
    const long double skewness = central(3) / (m2 * sqrtl(m2));
    const long double kurtosis = central(4) / (m2 * m2);
    EXPECT_LE(std::abs(*moments.skewness - skewness), 1e-11 * kurtosis);
    EXPECT_LE(std::abs(*moments.excess_kurtosis + 3 - kurtosis),
              1e-11 * kurtosis);
  }
}

TEST(Moments, AreAccurateOverThePromisedRange) {
  uint64_t seed = 0;
  for (const double shape : {0.001, 0.01, 0.5, 1.1644, 10.076, 1e6, 1e12}) {
    for (const double scale : {1e-100, 1 / shape, 1.0, 1e100}) {
      for (const Dtype dtype : kDtypes) {
        for (const bool log : {false, true}) {
          ExpectAccurate({shape, scale, ++seed, 0, 2047, 40'000, dtype, log});
        }
      }
    }
  }
}

TEST(Moments, AreAccurateForAnySpec) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1500; ++i) ExpectAccurate(RandomSpec(random, 20'000));
}

// One value decides the mean here, and may sit alone in the first leaf.
TEST(Moments, AreAccurateWhenALightLeafHoldsTheLargestValue) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    ExpectAccurate(
        {.shape = 0.001, .seed = seed, .offset = 2040, .count = 2100});
  }
}

TEST(Moments, AreAccurateOverManyLeaves) {
  ExpectAccurate(
      {.shape = 1e12, .seed = 1, .offset = 12345, .count = 5'000'000});
}

TEST(Moments, SayWhatIsUndefined) {
  const Moments none = MomentsOf(CpuState(GammaSpec{.count = 0}).Root());
  EXPECT_FALSE(none.mean || none.min || none.max);
  const Moments one = MomentsOf(CpuState(GammaSpec{.count = 1}).Root());
  EXPECT_EQ(one.mean, CpuValues({.count = 1})[0]);
  EXPECT_FALSE(one.variance || one.skewness || one.excess_kurtosis);
  const Moments equal =
      MomentsOf(CpuState(GammaSpec{.shape = 1e300, .count = 5000}).Root());
  EXPECT_EQ(equal.variance, 0);
  EXPECT_FALSE(equal.skewness || equal.excess_kurtosis);
}

TEST(MomentsState, MergesToTheSameBitsWhereverItIsCut) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 200; ++i) {
    GammaSpec whole = RandomSpec(random, 100'000);
    whole.offset /= 2;
    whole.count += kBlockSize;
    const uint64_t inside =
        whole.offset + kBlockSize + random() % (whole.count - kBlockSize);
    GammaSpec left = whole;
    left.count = inside / kBlockSize * kBlockSize - whole.offset;
    GammaSpec right = whole;
    right.offset += left.count;
    right.count -= left.count;
    MomentsState state = CpuState(left, 1 << (i % 5));
    ASSERT_OK(state.Append(CpuState(right)));
    ASSERT_EQ(BitsOf(state.Root()), BitsOf(CpuState(whole).Root()))
        << Describe(whole);
    ASSERT_EQ(state.subtrees().size(), CpuState(whole).subtrees().size());
  }
}

TEST(MomentsState, RefusesRangesThatDoNotMeetBetweenBlocks) {
  MomentsState state = CpuState(GammaSpec{.count = 1000});
  EXPECT_FALSE(
      state.Append(CpuState(GammaSpec{.offset = 1000, .count = 10})).ok());
  state = CpuState(GammaSpec{.count = 2048});
  EXPECT_FALSE(
      state.Append(CpuState(GammaSpec{.offset = 4096, .count = 10})).ok());
  EXPECT_FALSE(state.Append(CpuState(GammaSpec{.count = 2048})).ok());
  Subtree misaligned = CpuState(GammaSpec{.count = 4096}).subtrees().front();
  misaligned.offset = 2048;
  EXPECT_FALSE(state.Append(misaligned).ok());
}

}  // namespace
}  // namespace gammad
