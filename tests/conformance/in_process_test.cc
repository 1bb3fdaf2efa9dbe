// The engine on the caller's own queue: the CPU's, and that of each GPU vendor
// that this machine has. Every sample is compared with one that is made alone.

#include <cmath>
#include <cstring>
#include <numeric>
#include <set>
#include <thread>

#include "gammad/rng.h"
#include "gmock/gmock.h"
#include "kernels/work/strided.h"
#include "tests/support/on_a_queue.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

using ::testing::HasSubstr;

class InProcess : public OnAQueue {};

// It comes first, so that the device's self-test falls inside the capture.
TEST_P(InProcess, AGraphThatIsCapturedAtFirstUseGivesFreshSamplesEachTime) {
  if (!has_graphs()) return SUCCEED() << "only CUDA and HIP have graphs";
  const std::span<double> out = Doubles(5000);
  uint64_t* const words = Put<uint64_t>({0, 0});
  const double* const shapes = Put(std::vector(out.size(), 0.7));
  for (const Argument& shape :
       {Argument("shape", 0.7),
        Argument("shape", ArrayOf(shapes, out.size()))}) {
    Rng rng({.seed = 1, .stream = 2, .offset = 3});
    const auto replay = own().Capture([&] {
      ASSERT_OK(rng.Fill({"gamma", {shape}}, out,
                         {.queue = own().queue(),
                          .device_seed = words,
                          .device_offset = words + 1}));
      EXPECT_THAT(rng.Fill({"gamma", {shape}}, out,
                           {.queue = own().queue(), .checked = true})
                      .ToString(),
                  HasSubstr("cannot be captured"));
      ASSERT_OK(rng.Moments({"gamma", {{"shape", 2}}}, 5000, {own().queue()})
                    .status());
    });
    ASSERT_NE(replay, nullptr);
    for (const uint64_t turn : {1, 2}) {
      const uint64_t now[] = {turn << 40, turn * 5000};
      own().Upload(reinterpret_cast<std::byte*>(words),
                   std::as_bytes(std::span(now)));
      replay();
      EXPECT_EQ(Get(out), CpuValues({.shape = 0.7,
                                     .seed = now[0],
                                     .stream = 2,
                                     .offset = 3 + now[1],
                                     .count = 5000}));
    }
  }
}

TEST_P(InProcess, EachReplayOfAPlainGraphHasASeedOfItsOwn) {
  if (!has_graphs()) return SUCCEED() << "only CUDA and HIP have graphs";
  const std::span<double> out = Doubles(6000);
  Rng rng({.seed = 1, .stream = 2, .offset = 3});
  const auto replay = own().Capture([&] {
    ASSERT_OK(rng.Fill({.shape = 0.7}, out.first(3000), {own().queue()}));
    ASSERT_OK(rng.Fill({.shape = 0.7}, out.last(3000), {own().queue()}));
  });
  ASSERT_NE(replay, nullptr);
  for (const uint64_t turn : {0, 1, 2}) {
    replay();
    EXPECT_EQ(Get(out), CpuValues({.shape = 0.7,
                                   .seed = 1 + turn * 0x9E3779B97F4A7C15,
                                   .stream = 2,
                                   .offset = 3,
                                   .count = 6000}));
  }
  EXPECT_EQ(rng.position(), (Position{1, 2, 6003}));
}

TEST_P(InProcess, FillsWithAnOffsetOnTheDeviceOverlapNoOtherDraw) {
  constexpr uint64_t kCount = 1000;
  const std::span<double> out = Doubles(kCount);
  Rng rng = DefaultRng(1);
  std::set<double> seen;
  // Wherever the caller has moved the offset by then.
  const std::vector<const uint64_t*> offsets = {Put<uint64_t>({2 * kCount}),
                                                Put<uint64_t>({kCount}),
                                                Put<uint64_t>({0}), nullptr};
  for (const uint64_t* offset : offsets) {
    ASSERT_OK(rng.Fill({.shape = 2}, out,
                       {.queue = own().queue(), .device_offset = offset}));
    for (const double x : Get(out)) seen.insert(x);
  }
  EXPECT_EQ(seen.size(), offsets.size() * kCount);
}

TEST_P(InProcess, FillsAnySpec) {
  std::mt19937_64 random(1);
  std::byte* const out = own().Allocate(size_t{8} * 70'001);
  for (int i = 0; i < 60; ++i) {
    const GammaSpec spec = RandomSpec(random, 70'000);
    SCOPED_TRACE(Describe(spec));
    Rng rng({spec.seed, spec.stream, spec.offset});
    std::vector<std::byte> expected = CpuBytes(spec);
    expected.resize(expected.size() + 8, std::byte{7});
    const std::vector<std::byte> before(expected.size(), std::byte{7});
    own().Upload(out, before);
    ASSERT_OK(
        rng.Fill({"gamma", {{"shape", spec.shape}, {"scale", spec.scale}}},
                 {out, spec.dtype, {static_cast<int64_t>(spec.count)}},
                 {.queue = own().queue(), .log = spec.log}));
    EXPECT_TRUE(
        SameBytes(expected, own().Download(out, expected.size()).data()));
    EXPECT_EQ(rng.position().offset, spec.offset + spec.count);
  }
}

// An array of positive numbers in some dtype and order, with gaps, that
// broadcasts to `dimensions`.
struct RandomArray {
  RandomArray(std::mt19937_64& random, const std::vector<int64_t>& dimensions) {
    array.dtype = kDtypes.at(random() % 4);
    const auto size = static_cast<int64_t>(SizeOf(array.dtype));
    array.dimensions.assign(dimensions.begin() + (random() % 4 == 0 ? 1 : 0),
                            dimensions.end());
    array.strides.resize(array.dimensions.size());
    std::vector<size_t> order(array.dimensions.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 2 == 0) std::ranges::shuffle(order, random);
    int64_t span = size;
    for (const size_t axis : order) {
      if (random() % 5 == 0) array.dimensions[axis] = 1;
      span *= random() % 6 == 0 ? 2 : 1;
      array.strides[axis] = random() % 4 == 0 ? -span : span;
      if (array.strides[axis] < 0)
        origin += span * (array.dimensions[axis] - 1);
      span *= array.dimensions[axis];
    }
    bytes = CpuBytes({.shape = 3,
                      .seed = random(),
                      .count = static_cast<uint64_t>(span / size),
                      .dtype = array.dtype});
  }

  double At(uint64_t element, const std::vector<int64_t>& dimensions) const {
    int64_t place = origin;
    for (size_t back = 1; back <= array.dimensions.size(); ++back) {
      const int64_t extent = dimensions.end()[-back];
      if (array.dimensions.end()[-back] != 1)
        place +=
            static_cast<int64_t>(element % extent) * array.strides.end()[-back];
      element /= extent;
    }
    return Widen(array.dtype, bytes.data() + place, 0);
  }

  Array array;
  int64_t origin = 0;
  std::vector<std::byte> bytes;
};

TEST_P(InProcess, TakesStridedAndBroadcastArraysOfAnyDtype) {
  std::mt19937_64 random(2);
  const std::vector<std::vector<int64_t>> results = {{1},
                                                     {7},
                                                     {70'001},
                                                     {300, 3},
                                                     {3, 2500},
                                                     {5, 1, 9, 11},
                                                     {2, 3, 2, 3, 2, 2, 3}};
  for (int i = 0; i < 42; ++i) {
    SCOPED_TRACE(i);
    const std::vector<int64_t>& dimensions = results[i % results.size()];
    RandomArray shapes(random, dimensions);
    RandomArray rates(random, dimensions);
    for (RandomArray* one : {&shapes, &rates})
      one->array.data = Put(one->bytes) + one->origin;
    const Position start = {random(), random(), random() >> 9};
    const std::span<double> out = Doubles(*CountOf(dimensions));
    ASSERT_OK(Rng(start).Fill(
        {"gamma", {{"shape", shapes.array}, {"rate", rates.array}}},
        {out.data(), Dtype::kF64, dimensions}, {own().queue()}));
    const std::vector<double> made = Get(out);
    Rng alone(start);
    for (size_t e = 0; e < made.size(); ++e)
      ASSERT_EQ(made[e], *alone.Next({.shape = shapes.At(e, dimensions),
                                      .rate = rates.At(e, dimensions)}))
          << e;
  }
}

TEST_P(InProcess, ABadElementGivesNanThereAloneOrIsNamed) {
  const std::vector<double> good =
      CpuValues({.shape = 2, .seed = 4, .count = 3000});
  for (const double bad : {-1.0, double{NAN}, double{INFINITY}, 1e-310}) {
    std::vector<double> rates(3000, 1);
    rates[2049] = rates[2999] = bad;
    const Distribution gamma = {
        "gamma", {{"shape", 2}, {"rate", ArrayOf(Put(rates), rates.size())}}};
    const std::span<double> out = Doubles(rates.size());
    ASSERT_OK(DefaultRng(4).Fill(gamma, out,
                                 {.queue = own().queue(), .checked = false}));
    const std::vector<double> made = Get(out);
    for (size_t i = 0; i < made.size(); ++i)
      ASSERT_TRUE(i == 2049 || i == 2999 ? std::isnan(made[i])
                                         : made[i] == good[i])
          << i;

    Rng rng = DefaultRng(4);
    EXPECT_THAT(rng.Fill(gamma, out, {.queue = own().queue(), .checked = true})
                    .ToString(),
                HasSubstr("INVALID_ARGUMENT: element 2049: rate is "));
    EXPECT_EQ(rng.position().offset, 0);
  }
}

TEST_P(InProcess, OneBadValueThatIsBroadcastGivesNanInEachDtype) {
  const Distribution gamma = {
      "gamma", {{"shape", Array{Put<float>({-2}), Dtype::kF32}}}};
  for (const Dtype dtype : kDtypes) {
    std::byte* const out = own().Allocate(size_t{8} * 9001);
    ASSERT_OK(DefaultRng(1).Fill(gamma, {out, dtype, {9001}},
                                 {.queue = own().queue(), .checked = false}));
    const std::vector<std::byte> made =
        own().Download(out, size_t{9001} * SizeOf(dtype));
    for (size_t at = 0; at < made.size(); at += SizeOf(dtype))
      ASSERT_TRUE(std::isnan(Widen(dtype, &made[at], 0)));
  }
}

TEST_P(InProcess, RefusesWhatWouldFault) {
  const std::span<double> out = Doubles(100);
  const auto why = [&](const Distribution& distribution, void* to,
                       FillOptions options = {}) {
    options.queue = own().queue();
    return DefaultRng(1)
        .Fill(distribution, {to, Dtype::kF64, {99}}, options)
        .ToString();
  };
  const Distribution plain = {"gamma", {{"shape", 1}}};
  EXPECT_THAT(
      why({"gamma", {{"shape", ArrayOf(out.data(), 98)}}}, out.data()),
      HasSubstr("shape has the dimensions (98), which do not broadcast"));
  EXPECT_THAT(why(plain, out.data(),
                  {.checked = true,
                   .device_offset = Put<uint64_t>({kIndexLimit - 98})}),
              HasSubstr("2^56"));
  if (!on_gpu()) return;
  EXPECT_THAT(why(plain, reinterpret_cast<char*>(out.data()) + 4),
              HasSubstr("out is not aligned"));
  EXPECT_THAT(
      why({"gamma", {{"shape", ArrayOf(out.data() + 1, 99)}}}, out.data()),
      HasSubstr("out shares memory with shape"));
}

TEST_P(InProcess, TakesTheCallersWordForAnAddress) {
  const std::span<double> out = Doubles(100);
  ASSERT_OK(DefaultRng(1).Fill(
      {.shape = 2}, out, {.queue = own().queue(), .trust_addresses = true}));
  EXPECT_EQ(Get(out), CpuValues({.shape = 2, .seed = 1, .count = 100}));
}

TEST_P(InProcess, SummariesAreThoseOfTheSamples) {
  const GammaSpec spec = {.shape = 0.6,
                          .seed = 5,
                          .offset = 77,
                          .count = 700'000,
                          .dtype = Dtype::kF32};
  const Distribution gamma = {"gamma", {{"shape", spec.shape}}};
  const SummaryOptions options = {own().queue(), spec.dtype};
  ASSERT_OK_AND_ASSIGN(const MomentsResult moments,
                       Rng({5, 0, 77}).Moments(gamma, spec.count, options));
  EXPECT_EQ(BitsOf(moments.state.Root()), BitsOf(CpuState(spec).Root()));
  ASSERT_OK_AND_ASSIGN(
      const HistogramResult counts,
      Rng({5, 0, 77}).Histogram(gamma, spec.count, {0.5, 2}, options));
  const std::vector<double> values = CpuValues(spec);
  EXPECT_EQ(counts.below,
            std::ranges::count_if(values, [](double x) { return x < 0.5; }));
  EXPECT_EQ(counts.above,
            std::ranges::count_if(values, [](double x) { return x >= 2; }));
}

INSTANTIATE_TEST_SUITE_P(On, InProcess, testing::ValuesIn(Vendors()),
                         [](const auto& info) { return info.param.name; });

TEST(Rng, ThreadsTakeEachSampleOnce) {
  Rng rng = DefaultRng(6);
  std::vector<double> all(1'200'000);
  {
    std::vector<std::jthread> threads;
    for (size_t first = 0; first < all.size(); first += 300'000)
      threads.emplace_back([&, first] {
        ASSERT_OK(
            rng.Fill({.shape = 2}, std::span(all).subspan(first, 300'000)));
      });
  }
  std::vector<double> expected =
      CpuValues({.shape = 2, .seed = 6, .count = all.size()});
  std::ranges::sort(all);
  std::ranges::sort(expected);
  EXPECT_EQ(all, expected);
}

TEST(Rng, ACopyReplaysOnlyIfItWasSeeded) {
  const auto first = [](Rng copy) { return *copy.Next({.shape = 2}); };
  const Rng seeded = DefaultRng(6);
  EXPECT_EQ(first(seeded), first(seeded));
  Rng unseeded = DefaultRng();
  EXPECT_NE(first(unseeded), first(unseeded));
  const Rng child = std::move(unseeded.Spawn(1)->front());
  EXPECT_NE(first(child), first(child));
  const Position saved = unseeded.position();
  EXPECT_EQ(first(std::move(unseeded)), first(Rng(saved)));
}

TEST(Rng, SamplesMayOverwriteTheirOwnParametersOnTheCpu) {
  std::vector<double> values(5001, 0.3);
  ASSERT_OK(
      DefaultRng(7).Fill({"gamma", {{"shape", ArrayOf(values.data(), 5000)}}},
                         std::span(values).last(5000)));
  values.erase(values.begin());
  EXPECT_EQ(values, CpuValues({.shape = 0.3, .seed = 7, .count = 5000}));
}

// No test could hold a result of 2^31 elements, so this lowers the limit.
TEST(Launches, CoverTheWorkInOrder) {
  std::mt19937_64 random(8);
  const std::vector<int64_t> dimensions = {3, 4, 50};
  for (const uint64_t most : {1, 7, 50, 120, 599}) {
    RandomArray shapes(random, dimensions);
    shapes.array.data = shapes.bytes.data() + shapes.origin;
    const Work work = {.operands = {{{0, Operand::Form::kArray}, {1}}},
                       .offset = 9};
    ASSERT_OK_AND_ASSIGN(const StridedWork whole,
                         Broadcast(work, dimensions, {&shapes.array}));
    uint64_t next = 0;
    const auto check = [&](const StridedWork& launch) {
      EXPECT_LE(launch.work.count, most);
      EXPECT_EQ(launch.work.offset, 9 + next);
      std::vector<double> values(launch.work.count);
      Gather(launch, 0, 0, values);
      for (const double value : values)
        EXPECT_EQ(value, shapes.At(next++, dimensions));
      return absl::OkStatus();
    };
    ASSERT_OK(ForEachLaunch(whole, check, most));
    EXPECT_EQ(next, 600);
  }
}

}  // namespace
}  // namespace gammad
