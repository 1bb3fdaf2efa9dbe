// Words that Philox would take forever to produce, against the reference.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/support/scalar_sampler.h"

namespace gammad::scalar {
namespace {

struct Script {
  const char* name;
  double shape;
  double scale;
  bool log;
  uint64_t first_word;
  uint64_t boost_word;
  Words acceptance;
  Words edge;
  uint64_t expected;
};

constexpr Script kScripts[] = {
#include "tests/kernels/scripted_answers.inc"
#include "tests/support/gamma_spec.h"
};

TEST(ScriptedWords, GiveTheReferencesBits) {
  for (const Script& script : kScripts) {
    const double sample = SampleFromWords(
        PrepareParams(script.shape, script.scale), script.log,
        script.first_word, script.boost_word, [&](uint32_t draw) {
          return draw % 2 == 0 ? script.acceptance : script.edge;
        });
    EXPECT_EQ(Bits(sample), script.expected) << script.name;
    EXPECT_FALSE(std::isnan(sample)) << script.name;
  }
}

// The cost of a sample is one first step, and retry steps for this share.
double ShareLeftOpen(double shape) {
  const KernelJob job = GammaJob({.shape = shape});
  constexpr int kCount = 1'000'000;
  int open = 0;
  for (int i = 0; i < kCount; ++i) {
    const uint64_t word = SharedWord(job.generator, i, kFirstAttemptDraw);
    open += FirstStep(PreparedOf<Params>(job), kLayers, word).done ? 0 : 1;
  }
  return static_cast<double>(open) / kCount;
}

TEST(Cost, DoesNotGrowWithTheShape) {
  const double at_two = ShareLeftOpen(2);
  EXPECT_LT(at_two, 0.04);
  EXPECT_LT(ShareLeftOpen(1e9), at_two);
  EXPECT_LT(ShareLeftOpen(1e308), at_two);
  EXPECT_LT(ShareLeftOpen(5e-324), 0.07);
}

}  // namespace
}  // namespace gammad::scalar
