// Holds log, exp and what is built on them to their stated bounds.
#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "gtest/gtest.h"
#include "tests/support/scalar_sampler.h"

namespace gammad::scalar {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64,
              "long double is the higher precision here");

constexpr int kTrials = 2'000'000;

double Ulps(double actual, long double exact) {
  return static_cast<double>(std::abs(actual - exact) /
                             std::ldexp(1.0L, std::ilogb(exact) - 52));
}

double Between(std::mt19937_64& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

TEST(Log, IsWithinItsBound) {
  std::mt19937_64 random(1);
  double worst = 0;
  for (int i = 0; i < kTrials; ++i) {
    const double wide = std::exp2(Between(random, -1022, 1023));
    const double near_one = 1 + Between(random, -1, 1) * std::exp2(-1 - i % 40);
    for (const double x : {wide, near_one, Between(random, 0.1, 8)}) {
      if (x != 1) worst = std::max(worst, Ulps(Log(x), logl(x)));
    }
    const int exponent = i % 2147 - 1073;
    worst = std::max(worst,
                     Ulps(Log(wide, exponent), logl(ldexpl(wide, exponent))));
  }
  EXPECT_LT(worst, 1.6);
  EXPECT_EQ(Log(1), 0);
}

TEST(Exp, IsWithinItsBound) {
  std::mt19937_64 random(2);
  double worst = 0;
  for (int i = 0; i < kTrials; ++i) {
    const double t = Between(random, -2048, 2048) * std::exp2(-(i % 20));
    const Parts parts = ExpParts(t);
    ASSERT_TRUE(parts.fraction >= 0.7 && parts.fraction <= 1.42);
    worst = std::max(worst,
                     Ulps(parts.fraction,
                          ldexpl(expl(t), -static_cast<int>(parts.exponent))));
  }
  EXPECT_LT(worst, 1.25);
}

TEST(ScaleByPow2, RoundsOnce) {
  std::mt19937_64 random(3);
  for (int i = 0; i < kTrials; ++i) {
    const double x = std::exp2(Between(random, -256, 256));
    const int n = i % 5400 - 4000;
    ASSERT_EQ(ScaleByPow2(x, n), std::ldexp(x, n)) << x << " " << n;
  }
}

// An f32 pow inside an f64 sampler is off by about 1e-7.
TEST(Boost, RaisesToAPowerInFullPrecision) {
  for (const auto& [base, power] :
       {std::pair(0.9, 50), {0.999, 100}, {0.5, 10}, {0.8, 20}}) {
    const long double exact = powl(base, power);
    const double result =
        BoostedSample(PrepareParams(1.0 / power, 1), 1, Log(base));
    EXPECT_LE(std::abs(result / exact - 1),
              (4 + 2 * std::abs(logl(exact))) * 0x1p-52)
        << base << "^" << power;
  }
}

// 3 d R(y), by its series where the closed form cancels.
long double ExactLogAcceptance(long double d, long double y) {
  if (std::abs(y) > 0.25)
    return 3 * d * (log1pl(y) - y + y * y / 2 - y * y * y / 3);
  long double sum = 0;
  for (int n = 60; n >= 4; --n) sum = (n % 2 == 0 ? -1.0L : 1.0L) / n + y * sum;
  return 3 * d * y * y * y * y * sum;
}

TEST(Acceptance, DoesNotCancelAtAnyShape) {
  std::mt19937_64 random(4);
  for (const double shape : {1.0, 2.3335, 100.0, 1e6, 1e12, 1e100}) {
    const Params params = PrepareParams(shape, 1);
    for (int i = 0; i < kTrials / 20; ++i) {
      const double x = Between(random, -8, 8);
      const double y = x * params.c;
      if (y <= -0.99) continue;
      const long double exact = ExactLogAcceptance(params.d, y);
      ASSERT_LT(std::abs(LogAcceptance(params.d, x, y) / exact - 1), 1e-13)
          << shape << " " << x;
    }
  }
}

TEST(Squeeze, AcceptsOnlyWhatTheFullTestWould) {
  std::mt19937_64 random(5);
  for (const double shape : {0.001, 1.0, 1.1644, 10.076, 1e9}) {
    const Params params = PrepareParams(shape, 1);
    for (int i = 0; i < kTrials / 4; ++i) {
      const uint64_t word = random();
      if (!FirstStep(params, kLayers, word).done) continue;
      const double y = ProposeNormal(kLayers, word).x * params.c;
      const double largest_uniform = 1 - ToF64(word & kPrefixMask) * 0x1p-18;
      ASSERT_GT(y, -1);
      ASSERT_LE(largest_uniform, expl(ExactLogAcceptance(params.d, y)));
    }
  }
}

TEST(Candidate, IsAccurateInTheLeftTailAndAtLargeShapes) {
  std::mt19937_64 random(6);
  for (const double shape : {1.0, 10.076, 256.3, 256.4, 1e12}) {
    const Params params = PrepareParams(shape, 1);
    for (int i = 0; i < kTrials / 10; ++i) {
      const double y = Between(random, -13, 13) * params.c;
      if (y <= -1) continue;
      const long double root = 1.0L + y;
      ASSERT_LT(Ulps(Candidate(params.d, y), params.d * root * root * root), 4);
    }
  }
}

}  // namespace
}  // namespace gammad::scalar
