#include <Random123/philox.h>

#include <random>

#include "gtest/gtest.h"
#include "tests/support/gamma_spec.h"
#include "tests/support/scalar_sampler.h"

namespace gammad::scalar {
namespace {

TEST(Philox, EqualsRandom123) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const uint64_t seed = i < 4 ? -uint64_t{i & 1U} : random();
    const uint64_t stream = i < 4 ? -uint64_t{i >> 1 & 1U} : random();
    const uint64_t index = random() % kIndexLimit;
    const uint32_t draw = i % 256;
    const r123::Philox4x32::ctr_type expected = r123::Philox4x32()(
        {{Low(stream), Low(index), High(stream), High(index) + (draw << 24)}},
        {{Low(seed), High(seed)}});
    const Words words =
        Draw(GammaJob({.seed = seed, .stream = stream}).generator, Low(index),
             High(index), draw);
    ASSERT_EQ(words.first, Join(expected[1], expected[0]));
    ASSERT_EQ(words.second, Join(expected[3], expected[2]));
  }
}

TEST(Philox, EveryDrawFitsItsByteOfTheCounter) {
  EXPECT_GT(AcceptanceDraw(0), kBoostDraw);
  EXPECT_LT(EdgeDraw(kMaxAttempts - 1), 256);
}

TEST(Uniform, IsNeverZeroOrOne) {
  EXPECT_EQ(UniformOf(0), 0x1p-53);
  EXPECT_EQ(UniformOf(~uint64_t{0}), 1 - 0x1p-53);
}

}  // namespace
}  // namespace gammad::scalar
