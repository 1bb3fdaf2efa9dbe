// Draws of a few samples, which may have been made ahead, against the CPU's
// kernel.

#include <cfenv>
#include <thread>

#include "gammad/family.h"
#include "gammad/rng.h"
#include "gmock/gmock.h"
#include "tests/support/random_work.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

// Takes the work's samples from a generator that stands at their start.
void ExpectFew(Rng& rng, const Work& work) {
  const DistributionInfo& info = InfoOf(work.distribution);
  Distribution distribution = {info.name};
  for (size_t k = 0; const Parameter& parameter : info.parameters())
    distribution.arguments.emplace_back(parameter.name,
                                        work.operands.at(k++).scalar);
  std::vector<std::byte> expected(BytesOf(work));
  cpu::Fill(JobFor(work), expected.data());
  expected.push_back(std::byte{7});
  std::vector made(expected.size(), std::byte{7});
  const absl::Status status =
      rng.Fill(distribution,
               {made.data(), work.dtype, {static_cast<int64_t>(work.count)}},
               {.log = work.log});
  ASSERT_TRUE(status.ok()) << status << Describe(work);
  ASSERT_EQ(made, expected) << Describe(work);
}

TEST(FewDraws, AreThoseOfAFillWhateverChangesBetweenThem) {
  std::mt19937_64 random(31);
  for (const DistributionInfo& info : kDistributions) {
    if (info.has_rows()) continue;
    Work work = RandomWork(random, info, 1 << 20);
    for (int call = 0; call < 3000 && !HasFatalFailure(); ++call) {
      work.count =
          call / 500 % 2 == 0 ? 1 : 1 + (random() % 130 >> random() % 6);
      const Work other = RandomWork(random, info, 1);
      Work changed = work;
      const uint64_t change = random() % 600;
      if (change == 0) changed.seed = other.seed;
      if (change == 1) changed.stream = other.stream;
      if (change == 2) changed.dtype = other.dtype;
      if (change == 3) changed.log = !work.log;
      if (change == 4) changed.offset -= std::min<uint64_t>(work.offset, 40);
      if (change > 4 && change < 9)
        changed.operands[change - 5] = other.operands[change - 5];
      if (change > 400) changed.offset += change % 3;
      if (CheckOutput(changed).ok()) work = changed;
      Rng rng({work.seed, work.stream, work.offset});
      ExpectFew(rng, work);
      work.offset += work.count;
      ASSERT_EQ(rng.position().offset, work.offset);
    }
  }
}

TEST(FewDraws, TellAScaleFromAnEqualRateInAnyRounding) {
  constexpr size_t kRun = 200;
  std::vector<double> expected(2 * kRun);
  Rng whole = DefaultRng(5);
  ASSERT_TRUE(
      whole.Fill({.shape = 2, .scale = 3}, std::span(expected).first(kRun))
          .ok());
  ASSERT_TRUE(
      whole.Fill({.shape = 2, .rate = 3}, std::span(expected).last(kRun)).ok());
  Rng rng = DefaultRng(5);
  std::vector<double> made;
  std::fesetround(FE_UPWARD);
  while (made.size() < kRun)
    made.push_back(*rng.Next(Gamma{.shape = 2, .scale = 3}));
  while (made.size() < 2 * kRun)
    made.push_back(*rng.Next(Gamma{.shape = 2, .rate = 3}));
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(made, expected);
}

TEST(FewDraws, StopAtTheLastIndexAndRefuseWhatIsWrongInARun) {
  Rng rng({1, 2, kIndexLimit - 100});
  for (int i = 0; i < 99; ++i) ASSERT_TRUE(rng.Next(Normal(0)).ok());
  for (const Distribution& wrong :
       std::vector<Distribution>{{"normal", {{"loc", 0}, {"loc", 0}}},
                                 {"normal", {{"lo", 0}}},
                                 {"normal", {{std::string("loc\0", 4), 0}}},
                                 {"normal", {{"scale", -1}}},
                                 {"normal", {}, 2},
                                 {"normals"},
                                 {"normal_cdf", {{"x", 0}}},
                                 {"beta", {{"a", 1}}},
                                 {"exponential", {{"rate", 0}}},
                                 Uniform(1, 0)})
    EXPECT_TRUE(absl::IsInvalidArgument(rng.Next(wrong).status()))
        << wrong.name;
  EXPECT_FALSE(rng.Next(Normal(0), /*log=*/true).ok());
  EXPECT_TRUE(rng.Next(Normal(0)).ok());
  EXPECT_FALSE(rng.Next(Normal(0)).ok());
}

TEST(FewDraws, WorkInADestructorAtAThreadsEnd) {
  static constexpr auto kDraw = [](std::vector<double>& made) {
    Rng rng = DefaultRng(3);
    while (made.size() < 100) made.push_back(*rng.Next(Poisson(4)));
  };
  struct Last {
    ~Last() { kDraw(*made); }
    std::vector<double>* made;
  };
  std::vector<double> early;
  std::vector<double> late;
  std::thread([&] {
    // It is made before the thread's memory for draws, and so outlives that.
    thread_local const Last last = {&late};
    kDraw(early);
  }).join();
  EXPECT_EQ(late, early);
}

}  // namespace
}  // namespace gammad
