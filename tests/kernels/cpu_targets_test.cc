// The CPU kernel, once for each instruction set that this machine can run.
#include <cfenv>
#include <random>

#include "engine/checks/known_answers.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/support/random_work.h"
#include "tests/support/scalar_sampler.h"
#include "tests/support/testing.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace gammad {
namespace {

class CpuTarget : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override {
    hwy::SetSupportedTargetsForTest(GetParam());
    ASSERT_STREQ(cpu::TargetName(), hwy::TargetName(GetParam()));
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static void ExpectKnownAnswers() {
    for (const DistributionInfo& info : kTable) {
      for (const KnownAnswer& answer : KnownAnswers(info.number)) {
        const KernelJob job = JobFor(answer.work);
        EXPECT_EQ(Digest(CpuBytes(job)), answer.digest) << answer.name;
        if (info.has_rows() || info.kind == Kind::kFunction) continue;
        EXPECT_EQ(BitsOf(CpuState(job).Root()), BitsOf(answer.summary))
            << answer.name;
      }
    }
  }
};

TEST_P(CpuTarget, GivesTheKnownAnswers) { ExpectKnownAnswers(); }

TEST_P(CpuTarget, IgnoresAndKeepsTheCallersFloatingPointMode) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  constexpr unsigned kFlushSubnormals = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
#endif
  ExpectKnownAnswers();
  const absl::StatusOr<double> third =
      CheckScalar(InfoOf(kGamma).parameters()[1], 3, true);
  const absl::Status subnormal =
      CheckScalar(InfoOf(kGamma).parameters()[0], 5e-324).status();
  const int mode = std::fegetround();
  std::fesetenv(&saved);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(third.value_or(0), 0x1.5555555555555p-2);
  ASSERT_OK(subnormal);
}

TEST_P(CpuTarget, EqualsOneSampleAtATime) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 300; ++i) {
    const GammaSpec spec = RandomSpec(random, 30'000);
    ASSERT_TRUE(SameBytes(scalar::Bytes(GammaJob(spec)), CpuBytes(spec).data()))
        << Describe(spec);
  }
}

// A block is boosted in a plainer way while the scale and the boost are
// moderate.
TEST_P(CpuTarget, BoostsAlikeOnBothSidesOfThePlainWaysLimits) {
  for (const double shape : {1e-310, 0.002, 0.006, 0.02, 0.9}) {
    for (const double scale :
         {0x1.8p-514, 0x1.8p-513, 1e-10, 3.0, 0x1.8p511, 0x1.8p512}) {
      const GammaSpec spec = {.shape = shape, .scale = scale, .count = 10'000};
      ASSERT_TRUE(
          SameBytes(scalar::Bytes(GammaJob(spec)), CpuBytes(spec).data()))
          << Describe(spec);
    }
  }
}

TEST_P(CpuTarget, MakesALoneSampleAsItMakesABlock) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 200; ++i) {
    GammaSpec spec = RandomSpec(random, 5000);
    spec.dtype = Dtype::kF64;
    const KernelJob job = GammaJob(spec);
    std::vector<double> values(spec.count);
    for (size_t at = 0; at < values.size(); ++at)
      values[at] =
          cpu::SampleAt(job.generator, spec.offset + at,
                        {kGamma, {spec.shape, spec.scale}, 0, spec.log});
    ASSERT_TRUE(
        SameBytes(std::as_bytes(std::span(values)), CpuBytes(spec).data()))
        << Describe(spec);
  }
}

TEST_P(CpuTarget, SummarizesAsTheBestTargetDoes) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 200; ++i) {
    const GammaSpec spec = RandomSpec(random, 30'000);
    hwy::SetSupportedTargetsForTest(0);
    const MomentSums best = CpuState(spec).Root();
    hwy::SetSupportedTargetsForTest(GetParam());
    ASSERT_EQ(BitsOf(CpuState(spec, 1).Root()), BitsOf(best)) << Describe(spec);
  }
}

TEST_P(CpuTarget, MakesEveryRowOfTheTableAsTheBestTargetDoes) {
  std::mt19937_64 random(4);
  for (const DistributionInfo& info : kTable) {
    for (int i = 0; i < 40; ++i) {
      const Work work = RandomWork(random, info, 3000);
      hwy::SetSupportedTargetsForTest(0);
      const std::vector<std::byte> best = CpuBytes(JobFor(work));
      hwy::SetSupportedTargetsForTest(GetParam());
      ASSERT_TRUE(SameBytes(best, CpuBytes(JobFor(work)).data()))
          << Describe(work);
    }
  }
}

// A block sorts a function's arguments, and gathers the means of open counts.
TEST_P(CpuTarget, MakesEachElementOfArraysAsItMakesItAloneEvenInPlace) {
  std::mt19937_64 random(6);
  for (const DistributionInfo& info : kTable) {
    for (int i = 0; i < 12 && !info.has_rows(); ++i) {
      Work work = RandomWork(random, info, 5000);
      work.count = 1 + random() % 5000;
      work.dtype = Dtype::kF64;
      // All the operands are arrays, or only the first, or only the second.
      const size_t all = info.parameters().size();
      const size_t first = i % 3 == 2 && all > 1 ? 1 : 0;
      const size_t varied = i % 3 == 0 ? all : first + 1;
      std::array<std::vector<double>, kMostOperands> columns;
      std::vector<double> alone;
      while (alone.size() < work.count) {
        Work one = work;
        one.count = 1;
        one.offset += alone.size();
        for (size_t k = first; k < varied; ++k)
          one.operands[k].scalar = RandomValue(random, info.parameters()[k]);
        if (!cpu::Allows(LoneOf(one))) continue;
        cpu::Fill(JobFor(one), &alone.emplace_back());
        for (size_t k = first; k < varied; ++k)
          columns[k].push_back(one.operands[k].scalar);
      }
      cpu::Arrays arrays = {};
      for (size_t k = first; k < varied; ++k) {
        work.operands[k].form = Operand::Form::kArray;
        arrays[k] = columns[k].data();
      }
      std::vector<double> made(work.count);
      cpu::Fill(JobFor(work), made.data(), arrays);
      const auto expected = std::as_bytes(std::span(alone));
      ASSERT_TRUE(SameBytes(expected, std::as_bytes(std::span(made)).data()))
          << Describe(work);
      if (info.kind != Kind::kFunction) continue;
      cpu::Fill(JobFor(work), columns[first].data(), arrays);
      ASSERT_TRUE(
          SameBytes(expected, std::as_bytes(std::span(columns[first])).data()))
          << Describe(work);
    }
  }
}

TEST_P(CpuTarget, MakesALoneSampleOfAnyDistributionAsItMakesABlock) {
  std::mt19937_64 random(5);
  for (const DistributionInfo& info : kDistributions) {
    for (int i = 0; i < 40 && cpu::HasLoneSamples(info.number); ++i) {
      Work work = RandomWork(random, info, 3000);
      work.dtype = Dtype::kF64;
      const KernelJob job = JobFor(work);
      cpu::LoneSample sample = {info.number, {}, 0, work.log};
      std::ranges::copy(job.scalars, sample.scalars.begin());
      std::vector<double> values(work.count);
      for (size_t at = 0; at < values.size(); ++at)
        values[at] = cpu::SampleAt(job.generator, work.offset + at, sample);
      ASSERT_TRUE(
          SameBytes(std::as_bytes(std::span(values)), CpuBytes(job).data()))
          << Describe(work);
    }
  }
}

// Compares a block's samples with lone ones. Operand k is an array, unless
// `column` is empty.
void ExpectLoneSamples(Work work, size_t k, const std::vector<double>& column) {
  cpu::Arrays arrays = {};
  if (!column.empty()) {
    work.operands[k].form = Operand::Form::kArray;
    arrays[k] = column.data();
  }
  const KernelJob job = JobFor(work);
  std::vector<double> made(work.count);
  cpu::Fill(job, made.data(), arrays);
  cpu::LoneSample sample = {work.distribution, {}, 0, work.log};
  std::ranges::copy(job.scalars, sample.scalars.begin());
  for (size_t i = 0; i < made.size(); ++i) {
    if (!column.empty()) sample.scalars[k] = column[i];
    ASSERT_EQ(std::bit_cast<uint64_t>(made[i]),
              std::bit_cast<uint64_t>(
                  cpu::SampleAt(job.generator, work.offset + i, sample)))
        << "sample " << i << " of " << Describe(work);
  }
}

// A block settles most attempts by a table or an estimate, and a lone sample
// takes the full test.
TEST_P(CpuTarget, ForeseesEachCountAttemptRightly) {
  Work work = {.distribution = *DistributionNamed("poisson"), .count = 60'000};
  for (const double mean : {0.0, 0.3, 9.99, 10.0, 12.7, 40.0, 149.9, 150.0, 1e4,
                            1e12, 1e18, 1e29, 1e31, 1e300}) {
    work.operands[0].scalar = mean;
    ++work.seed;
    ExpectLoneSamples(work, 0, {});
    ExpectLoneSamples(work, 0, std::vector(work.count, mean));
  }
}

// At one mean, a block looks first at a uniform's upper 32 bits. Those do not
// tell apart the means on either side of one at which a count steps up.
TEST_P(CpuTarget, SettlesACountThatOnlyTheLowerBitsDecide) {
  Work work = {.distribution = *DistributionNamed("poisson"), .count = 200};
  const PhiloxKeys keys = JobFor(work).generator;
  for (uint64_t i = 0; i < work.count; i += 7) {
    const auto count_at = [&](double mean) {
      return cpu::SampleAt(keys, i, {work.distribution, {mean}, 0, false});
    };
    double low = 0;
    double high = 9.9;
    const double reached = count_at(high);
    ASSERT_GT(reached, 0);
    while (high - low > 1e-13) {
      const double middle = (low + high) / 2;
      (count_at(middle) < reached ? low : high) = middle;
    }
    for (const double mean : {low, high}) {
      work.operands[0].scalar = mean;
      ExpectLoneSamples(work, 0, {});
    }
  }
}

TEST_P(CpuTarget, ForeseesEachBinomialAttemptRightly) {
  Work work = {.distribution = *DistributionNamed("binomial"), .count = 30'000};
  for (const double n :
       {0.0, 19.0, 20.0, 21.0, 90.0, 4900.0, 5000.0, 1e9, 0x1p62}) {
    for (const double p : {0.0, 0.5, 0.97, std::min(10.5 / n, 1.0)}) {
      work.operands = {{{n}, {p}}};
      ++work.seed;
      ExpectLoneSamples(work, 0, {});
      ExpectLoneSamples(work, 1, std::vector(work.count, p));
    }
  }
}

// Whichever kind of shape or of mean is the rarer in a block is packed.
TEST_P(CpuTarget, MakesAnyMixtureOfSmallAndLargeParameters) {
  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> unit;
  for (const auto& [name, edge] : {std::pair("gamma", 1), {"poisson", 10}}) {
    for (const double share : {0.001, 0.3, 0.5, 0.7, 0.999}) {
      Work work = {.distribution = *DistributionNamed(name),
                   .operands = {Operand{1}, Operand{share == 0.3 ? 1 : share}},
                   .offset = random() % 5000,
                   .count = 10'000};
      std::vector<double> column(work.count);
      for (double& x : column)
        x = edge * (unit(random) + (unit(random) < share ? 0 : 1));
      ExpectLoneSamples(work, 0, column);
    }
  }
}

// Only the columns of a pair of rows that a window needs are drawn.
TEST_P(CpuTarget, MakesShortRunsAcrossEveryKindOfEdge) {
  for (const char* name : {"gamma", "beta"}) {
    Work work = {.distribution = *DistributionNamed(name),
                 .operands = {Operand{0.7}, Operand{2}}};
    for (work.offset = 0; work.offset < kBlockSize; work.offset += 37) {
      for (const uint64_t count : {7, 40, 255, 300}) {
        work.count = count;
        ExpectLoneSamples(work, 0, {});
        ExpectLoneSamples(work, 1, std::vector(count, 3.0));
      }
    }
  }
}

TEST_P(CpuTarget, MakesEachRunFromItsOwnSeedAndIndex) {
  std::mt19937_64 random(8);
  constexpr uint64_t kSeeds = 150;
  for (const DistributionInfo& info : kDistributions) {
    for (const uint64_t length : {1, 1, 1, 9}) {
      Work work = RandomWork(random, info, 100);
      work.offset %= kIndexLimit / 2;
      std::vector<uint64_t> seeds(kSeeds);
      std::ranges::generate(seeds, std::ref(random));
      const Runs::Dimension dimensions[] = {
          {kSeeds, 0, 1}, {2, 300, 0}, {length, 1, 0}};
      const Runs runs(dimensions);
      work.count = kSeeds * 2 * length;
      std::vector<std::byte> made(BytesOf(work));
      cpu::FillRuns(JobFor(work), {runs, seeds.data(), work.stream}, 0,
                    made.data(), {});
      for (uint64_t run = 0; run < kSeeds * 2; ++run) {
        Work one = work;
        one.seed = seeds[run / 2];
        one.offset += run % 2 * 300;
        one.count = length;
        ASSERT_TRUE(SameBytes(CpuBytes(JobFor(one)), &made[run * BytesOf(one)]))
            << Describe(one);
      }
    }
  }
}

TEST_P(CpuTarget, MakesEachRowFromItsOwnSeedAndConcentrations) {
  std::mt19937_64 random(9);
  constexpr uint64_t kRows = 301;
  for (const uint32_t width : {1, 2, 5, 17, 128, 129}) {
    Work work = {.distribution = *DistributionNamed("dirichlet"),
                 .operands = {{{1, Operand::Form::kArray}}},
                 .stream = random(),
                 .offset = random() >> 9,
                 .count = kRows,
                 .log = width % 2 == 0,
                 .width = width};
    std::vector<uint64_t> seeds(kRows);
    std::ranges::generate(seeds, std::ref(random));
    std::vector<double> alphas(kRows * width);
    for (size_t i = 0; i < alphas.size(); ++i)
      alphas[i] = i % width % 7 == 3
                      ? 0
                      : RandomValue(random, InfoOf(work.distribution).slots[0]);
    const Runs::Dimension dimensions[] = {{kRows, 0, 1}};
    std::vector<std::byte> made(BytesOf(work));
    cpu::FillRuns(JobFor(work), {Runs(dimensions), seeds.data(), work.stream},
                  0, made.data(), {alphas.data()});
    work.count = 1;
    std::vector<std::byte> alone(BytesOf(work));
    for (uint64_t row = 0; row < kRows; ++row) {
      work.seed = seeds[row];
      cpu::Fill(JobFor(work), alone.data(), {&alphas[row * width]});
      ASSERT_TRUE(SameBytes(alone, &made[row * alone.size()]))
          << Describe(work);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, CpuTarget,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) {
                           return hwy::TargetName(info.param);
                         });

}  // namespace
}  // namespace gammad
