// Filling spans and drawing one value at a time, with the daemon at
// GAMMAD_SERVER.

#include "gammad/generator.h"

#include <random>
#include <thread>

#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

TEST(Generator, DrawIsSampleIHoweverTheParametersVary) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect());
  std::mt19937_64 random(6);
  Position expected = {.seed = 9, .stream = uint64_t{1} << 63, .offset = 12345};
  Generator generator(client, expected);
  for (int run = 0; run < 300; ++run) {
    GammaSpec spec = RandomSpec(random, run % 3 == 0 ? 20'000 : 3);
    const bool by_rate = run % 2 == 0;
    const double second = std::max(spec.scale, 1e-300);
    Gamma gamma = {.shape = spec.shape, .log = spec.log};
    (by_rate ? gamma.rate : gamma.scale) = second;
    spec = {spec.shape,      by_rate ? 1 / second : second,
            expected.seed,   expected.stream,
            expected.offset, spec.count,
            Dtype::kF64,     spec.log};

    std::vector<double> values(spec.count);
    if (run % 7 == 3) {
      ASSERT_OK(generator.Fill(gamma, std::span(values)));
    } else {
      for (double& x : values) x = generator(gamma);
    }
    ASSERT_TRUE(
        SameBytes(std::as_bytes(std::span(values)), CpuBytes(spec).data()))
        << Describe(spec);
    expected.offset += spec.count;
    ASSERT_OK_AND_ASSIGN(const Position restored,
                         Position::Parse(generator.position().ToString()));
    ASSERT_EQ(restored, expected);
    if (run % 10 == 5) generator = Generator(client, restored);
  }
}

// The second thread comes while the first is moving the offset on its own.
TEST(SharedOffset, LosesNoMoveWhenASecondThreadComes) {
  constexpr int kMoves = 200;
  for (int round = 0; round < 500; ++round) {
    SharedOffset offset(0);
    std::atomic<bool> second_is_done = false;
    uint64_t own = 0;
    const auto step = [&offset] {
      for (uint64_t at = offset.value(); !offset.Move(at, at + 1);)
        at = offset.value();
    };
    step();
    std::jthread second([&] {
      for (int i = 0; i < kMoves; ++i) step();
      second_is_done = true;
    });
    for (; !second_is_done; ++own) step();
    ASSERT_EQ(offset.value(), 1 + own + kMoves);
  }
}

TEST(Generator, ThreadsTakeEachSampleOnce) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect());
  Generator generator(client, {.seed = 6});
  constexpr size_t kEach = 200'000;
  std::vector<double> all(4 * kEach);
  {
    std::vector<std::jthread> threads;
    for (size_t first = 0; first < all.size(); first += kEach)
      threads.emplace_back([&, own = std::span(all).subspan(first, kEach)] {
        for (double& x : own.first(kEach / 2)) x = generator({.shape = 2});
        ASSERT_OK(generator.Fill({.shape = 2}, own.last(kEach / 2)));
      });
  }
  std::vector<double> expected =
      CpuValues({.shape = 2, .seed = 6, .count = all.size()});
  std::ranges::sort(all);
  std::ranges::sort(expected);
  EXPECT_EQ(all, expected);
}

TEST(Generator, AnErrorTakesNoSample) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect());
  Generator generator(client, {.offset = kIndexLimit - 100});
  for (const Gamma& bad :
       {Gamma{.shape = 0}, Gamma{.shape = NAN}, Gamma{.rate = 1e-310},
        Gamma{.scale = 1, .rate = 1}}) {
    EXPECT_TRUE(absl::IsInvalidArgument(generator.Next(bad).status()));
  }
  for (int i = 0; i < 100; ++i) ASSERT_OK(generator.Next({}).status());
  EXPECT_THROW(generator({}), absl::BadStatusOrAccess);
  EXPECT_EQ(generator.position().offset, kIndexLimit);
}

TEST(Position, ReadsItsFirstFormatAndRefusesAnythingCutShort) {
  const std::string text =
      "gammad-position/1 algorithm=1 seed=18446744073709551615 stream=7 "
      "offset=1000 end";
  const Position position = {.seed = UINT64_MAX, .stream = 7, .offset = 1000};
  EXPECT_EQ(position.ToString(), text);
  EXPECT_EQ(
      Position::Parse("\xEF\xBB\xBF " + text + "   \r\n").value_or(Position()),
      position);
  for (size_t size = 0; size < text.size(); ++size)
    EXPECT_FALSE(Position::Parse(text.substr(0, size)).ok()) << size;
  EXPECT_FALSE(Position::Parse(Position{.algorithm = 2}.ToString()).ok());
}

TEST(Fill, GivesTheSameBitsInTheProcessAndFromTheDaemon) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect());
  const std::vector<double> rates(5000, 3);
  std::vector<float> here(rates.size());
  std::vector<float> there(rates.size());
  ASSERT_OK_AND_ASSIGN(
      const Spec spec,
      client.Fill({.shape = 0.4}, std::span(here), {.rates = ColumnOf(rates)}));
  ASSERT_OK(
      client
          .Fill(
              {.shape = 0.4, .rate = 3, .seed = spec.seed, .devices = {"cpu"}},
              std::span(there))
          .status());
  EXPECT_EQ(here, there);
}

TEST(Fill, RefusesAShapeBesideShapes) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect());
  std::vector<double> values(3, 1);
  EXPECT_EQ(client.Fill({.shape = 2}, std::span(values), {ColumnOf(values)})
                .status()
                .message(),
            "shape is 2; leave it out when shapes are given");
}

TEST(Cancellation, EndsACallFromAnotherThread) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect());
  const auto cancellation = std::make_shared<Cancellation>();
  const std::jthread other([&] {
    absl::SleepFor(absl::Milliseconds(50));
    cancellation->Cancel();
  });
  EXPECT_TRUE(
      absl::IsCancelled(client.With(cancellation)
                            .Moments({.count = kIndexLimit, .devices = {"cpu"}})
                            .status()));
  ASSERT_OK(client.Moments({.count = 10}).status());
}

}  // namespace
}  // namespace gammad
