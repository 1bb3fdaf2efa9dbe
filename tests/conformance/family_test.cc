// Every distribution and function on the caller's own queue, against the CPU's
// kernel.

#include "gammad/family.h"

#include <cmath>
#include <numeric>

#include "client/resolve.h"
#include "gammad/rng.h"
#include "gammad/sequence.h"
#include "gammad/special.h"
#include "gmock/gmock.h"
#include "kernels/work/elements.h"
#include "kernels/work/strided.h"
#include "tests/support/on_a_queue.h"
#include "tests/support/random_work.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

Distribution WithScalars(const Work& work) {
  const DistributionInfo& info = InfoOf(work.distribution);
  Distribution distribution = {info.name, {}, work.width, work.component};
  for (size_t k = 0; const Parameter& parameter : info.parameters())
    distribution.arguments.emplace_back(parameter.name,
                                        work.operands.at(k++).scalar);
  return distribution;
}

Rng RngAt(const Work& work) {
  return Rng({work.seed, work.stream, work.offset});
}

class Family : public OnAQueue {
 protected:
  // It also checks that nothing is written past the end.
  static void ExpectBytes(const Distribution& distribution, const Work& work,
                          std::vector<std::byte> expected) {
    expected.resize(expected.size() + 8, std::byte{7});
    const std::vector<std::byte> before(expected.size(), std::byte{7});
    std::byte* const to = own().Allocate(before.size());
    own().Upload(to, before);
    Output out = {to, work.dtype, {static_cast<int64_t>(work.count)}};
    if (work.width != 0 && !work.component)
      out.dimensions.push_back(work.width);
    const FillOptions options = {
        .queue = own().queue(), .log = work.log, .checked = false};
    ASSERT_OK(InfoOf(work.distribution).kind == Kind::kFunction
                  ? Evaluate(distribution, out, options)
                  : RngAt(work).Fill(distribution, out, options));
    EXPECT_TRUE(SameBytes(expected, own().Download(to, expected.size()).data()))
        << Describe(work);
  }

  template <typename T>
  static std::vector<T> Unchecked(const Distribution& distribution, Dtype dtype,
                                  std::vector<int64_t> dimensions) {
    std::vector<T> made(*CountOf(dimensions));
    const size_t bytes = made.size() * sizeof(T);
    std::byte* const to = own().Allocate(bytes);
    EXPECT_TRUE(DefaultRng(1)
                    .Fill(distribution, {to, dtype, std::move(dimensions)},
                          {.queue = own().queue(), .checked = false})
                    .ok());
    std::memcpy(made.data(), own().Download(to, bytes).data(), bytes);
    return made;
  }
};

TEST_P(Family, FillsFromScalars) {
  std::mt19937_64 random(1);
  for (const DistributionInfo& info : kTable) {
    for (int i = 0; i < 12; ++i) {
      const Work work = RandomWork(random, info, 9000);
      ExpectBytes(WithScalars(work), work, CpuBytes(JobFor(work)));
    }
  }
}

TEST_P(Family, FillsEachElementAsItsScalarJob) {
  std::mt19937_64 random(2);
  for (const DistributionInfo& info : kTable) {
    for (int i = 0; i < 4 && !info.has_rows(); ++i) {
      const Work work = RandomWork(random, info, 3000);
      std::vector<std::vector<double>> columns(info.parameters().size());
      std::vector<std::byte> expected;
      while (columns[0].size() < work.count) {
        Work one = work;
        one.operands = RandomWork(random, info, 1).operands;
        one.offset += columns[0].size();
        one.count = 1;
        if (!CheckOutput(one).ok()) continue;
        for (size_t k = 0; k < columns.size(); ++k)
          columns[k].push_back(one.operands.at(k).scalar);
        std::ranges::copy(CpuBytes(JobFor(one)), std::back_inserter(expected));
      }
      Distribution distribution = {info.name};
      for (size_t k = 0; k < columns.size(); ++k)
        distribution.arguments.emplace_back(
            info.parameters()[k].name, ArrayOf(Put(columns[k]), work.count));
      ExpectBytes(distribution, work, expected);
    }
  }
}

TEST_P(Family, GivesEachRowItsOwnConcentrations) {
  std::mt19937_64 random(3);
  const DistributionInfo& info = InfoOf(*DistributionNamed("dirichlet"));
  for (const uint32_t width : {1, 2, 3, 31, 32, 33, 100, 1025, 70'001}) {
    Work work = RandomWork(random, info, 1);
    work.width = width;
    work.component.reset();
    work.count = 2 + 3000 / width;
    std::vector<double> alpha;
    std::vector<std::byte> expected;
    for (uint64_t i = 0; i < work.count; ++i) {
      std::vector<double> row(width);
      for (double& a : row)
        a = &a != row.data() && random() % 9 == 0
                ? 0
                : RandomValue(random, info.parameters()[0]);
      alpha.insert(alpha.end(), row.begin(), row.end());
      Work one = work;
      one.offset += i;
      one.count = 1;
      ASSERT_OK(ShareRow(row, one));
      std::ranges::copy(CpuBytes(JobFor(one)), std::back_inserter(expected));
    }
    ExpectBytes(Dirichlet({Put(alpha),
                           Dtype::kF64,
                           {static_cast<int64_t>(work.count), width}}),
                work, expected);
  }
}

TEST_P(Family, GivesEachRowItsOwnChancesAndTrials) {
  std::mt19937_64 random(5);
  const DistributionInfo& info = InfoOf(*DistributionNamed("multinomial"));
  for (const uint32_t width : {1, 2, 3, 33, 1025, 20'001}) {
    Work work = RandomWork(random, info, 1);
    work.width = width;
    work.component.reset();
    work.offset = (uint64_t{1} << 32) - 9;
    work.count = 2 + 9000 / width;
    std::vector<double> pvals;
    std::vector<double> trials;
    std::vector<std::byte> expected;
    for (uint64_t i = 0; i < work.count; ++i) {
      std::vector<double> row(width);
      for (double& p : row) p = std::pow(random() % 9 + (&p == row.data()), 4);
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      for (double& p : row) pvals.push_back(p /= sum);
      Work one = work.Over({work.offset + i, 1});
      one.operands[1].scalar =
          trials.emplace_back(RandomValue(random, info.slots[1]));
      ASSERT_OK(ShareRow(row, one));
      std::ranges::copy(CpuBytes(JobFor(one)), std::back_inserter(expected));
    }
    ExpectBytes(
        Multinomial(ArrayOf(Put(trials), work.count),
                    {Put(pvals), Dtype::kF64, {std::ssize(trials), width}}),
        work, expected);
  }
}

TEST_P(Family, FillsAtAnyIndices) {
  std::mt19937_64 random(6);
  for (const DistributionInfo& info : kDistributions) {
    for (int i = 0; i < 4; ++i) {
      const Work work = RandomWork(random, info, 5000);
      std::vector<uint64_t> indices(work.count);
      std::vector<std::byte> expected;
      for (uint64_t& index : indices) {
        index = random() >> (8 + random() % 56);
        std::ranges::copy(CpuBytes(JobFor(work.Over({index, 1}))),
                          std::back_inserter(expected));
      }
      const Output out = {own().Allocate(expected.size()),
                          work.dtype,
                          {static_cast<int64_t>(work.count * work.values())}};
      ASSERT_OK(Sequence(work.seed, work.stream)
                    .Fill(WithScalars(work), {Put(indices), indices.size()},
                          out, {.queue = own().queue(), .log = work.log}));
      EXPECT_TRUE(SameBytes(
          expected,
          own()
              .Download(static_cast<std::byte*>(out.data), expected.size())
              .data()))
          << Describe(work);
    }
  }
}

// Three members with a seed each, which share the indices of a shard.
TEST_P(Family, FillsRunsWithSeedsOfTheirOwn) {
  std::mt19937_64 random(7);
  const std::vector<uint64_t> seeds = {random(), random(), random()};
  for (const DistributionInfo& info : kDistributions) {
    for (const uint64_t length : {1, 70}) {
      Work work = RandomWork(random, info, 1);
      work.offset %= 1000;
      std::vector<std::byte> expected;
      for (size_t run = 0; run < 6; ++run) {
        Work one = work.Over({work.offset + run % 2 * 500, length});
        one.seed = seeds[run / 2];
        std::ranges::copy(CpuBytes(JobFor(one)), std::back_inserter(expected));
      }
      const Runs runs({{{3, 0, 1}, {2, 500, 0}, {length, 1, 0}}});
      const int64_t dimensions[] = {3, 2, static_cast<int64_t>(length)};
      ASSERT_OK_AND_ASSIGN(StridedWork strided,
                           Broadcast(work, dimensions, GivenArrays{}));
      strided.runs = &runs;
      std::byte* const to = own().Allocate(expected.size());
      ASSERT_OK(
          FillOnQueue(std::move(strided), to,
                      {.queue = own().queue(), .device_seed = Put(seeds)}));
      EXPECT_TRUE(
          SameBytes(expected, own().Download(to, expected.size()).data()))
          << Describe(work);
    }
  }
}

TEST_P(Family, ABadElementMarksItsOwnSampleAlone) {
  using testing::ElementsAre;
  using testing::Ge;
  using testing::IsNan;
  const Array means = ArrayOf(Put<double>({3, -1, 1e19, 0, NAN}), 5);
  EXPECT_THAT(Unchecked<int64_t>(Poisson(means), Dtype::kI64, {5}),
              ElementsAre(Ge(0), -1, -1, 0, -1));
  EXPECT_THAT(Unchecked<double>(Poisson(means), Dtype::kF64, {5}),
              ElementsAre(Ge(0), IsNan(), Ge(9e18), 0, IsNan()));
  EXPECT_THAT(Unchecked<double>(TruncatedGamma(2, means, 3), Dtype::kF64, {5}),
              ElementsAre(IsNan(), Ge(0), IsNan(), Ge(0), IsNan()));
  const Array rows = {Put<double>({0, 0, 0, 2, -1, 2}), Dtype::kF64, {3, 2}};
  EXPECT_THAT(Unchecked<double>(Dirichlet(rows), Dtype::kF64, {3, 2}),
              ElementsAre(IsNan(), IsNan(), 0, 1, IsNan(), IsNan()));
  EXPECT_THAT(Unchecked<int64_t>(
                  Binomial(ArrayOf(Put<double>({3, 2.5, -1, 0x1p63}), 4), 1),
                  Dtype::kI64, {4}),
              ElementsAre(3, -1, -1, -1));
  const Array chances = {
      Put<double>({0, 1, 0.5, 0.4, 1, 0}), Dtype::kF64, {3, 2}};
  EXPECT_THAT(Unchecked<int64_t>(
                  Multinomial(ArrayOf(Put<double>({3, 3, 2.5}), 3), chances),
                  Dtype::kI64, {3, 2}),
              ElementsAre(0, 3, -1, -1, -1, -1));

  const auto why = [](const Distribution& distribution, const Output& out) {
    return DefaultRng(1)
        .Fill(distribution, out, {.queue = own().queue(), .checked = true})
        .ToString();
  };
  EXPECT_THAT(why(Dirichlet(rows), {Doubles(6).data(), Dtype::kF64, {3, 2}}),
              testing::HasSubstr("row 0"));
  EXPECT_THAT(why(Poisson(means), {Doubles(5).data(), Dtype::kI64, {5}}),
              testing::HasSubstr("element 1: lam is -1"));
  EXPECT_THAT(Sequence(1)
                  .Fill({.shape = 2}, {Put<uint64_t>({5, kIndexLimit}), 2},
                        Doubles(2), {.queue = own().queue(), .checked = true})
                  .ToString(),
              testing::HasSubstr("element 1: the index is"));
}

TEST_P(Family, RaisesGammaToAFloor) {
  std::vector<double> expected =
      CpuValues({.shape = 0.01, .seed = 1, .count = 9000});
  for (double& x : expected) x = std::max(x, 1e-30);
  const Array shapes = ArrayOf(Put(std::vector(9000, 0.01)), 9000);
  for (const Argument& shape :
       {Argument("shape", 0.01), Argument("shape", shapes)}) {
    const std::span<double> out = Doubles(9000);
    ASSERT_OK(DefaultRng(1).Fill({"gamma", {shape}}, out,
                                 {.queue = own().queue(), .floor = 1e-30}));
    EXPECT_EQ(Get(out), expected);
  }
}

TEST_P(Family, SummarizesAsASortWould) {
  std::mt19937_64 random(4);
  for (const DistributionInfo& info : kDistributions) {
    for (int i = 0; i < 3; ++i) {
      Work work = RandomWork(random, info, 40'000);
      if (work.width != 0) work.component = random() % work.width;
      SCOPED_TRACE(Describe(work));
      const std::vector<std::byte> bytes = CpuBytes(JobFor(work));
      std::vector<double> sorted(work.count);
      for (size_t at = 0; at < sorted.size(); ++at)
        sorted[at] = Widen(work.dtype, bytes.data(), at);
      std::ranges::sort(sorted);
      const Distribution distribution = WithScalars(work);
      const SummaryOptions options = {own().queue(), work.dtype, work.log};

      ASSERT_OK_AND_ASSIGN(
          const MomentsResult moments,
          RngAt(work).Moments(distribution, work.count, options));
      EXPECT_EQ(BitsOf(moments.state.Root()),
                BitsOf(CpuState(JobFor(work)).Root()));
      const double middle = std::min(sorted[(work.count - 1) / 2], kLargestF64);
      ASSERT_OK_AND_ASSIGN(const HistogramResult counts,
                           RngAt(work).Histogram(distribution, work.count,
                                                 {middle, HUGE_VAL}, options));
      EXPECT_EQ(counts.below,
                std::ranges::lower_bound(sorted, middle) - sorted.begin());
      ASSERT_OK_AND_ASSIGN(const QuantilesResult quantiles,
                           RngAt(work).Quantiles(distribution, work.count,
                                                 {0, 0.5, 1}, options));
      EXPECT_THAT(
          quantiles.values,
          testing::ElementsAre(sorted.front(), sorted[(work.count - 1) / 2],
                               sorted.back()));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Family, testing::ValuesIn(Vendors()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace gammad
