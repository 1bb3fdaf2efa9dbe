// One suite over both kinds of conversions on every device that the backends
// find, or of those in GAMMAD_CONFORMANCE_DEVICES. A name there with no device
// is a failure.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <random>
#include <set>
#include <thread>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "engine/checks/self_check.h"
#include "engine/selection.h"
#include "engine/summaries/accumulators.h"
#include "gtest/gtest.h"
#include "kernels/summaries/binning.h"
#include "tests/support/scalar_sampler.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

const absl::StatusOr<Devices>& Found() {
  static const auto* const kFound =
      new absl::StatusOr<Devices>([]() -> absl::StatusOr<Devices> {
        // NOLINTNEXTLINE(concurrency-mt-unsafe)
        const char* list = std::getenv("GAMMAD_CONFORMANCE_DEVICES");
        GAMMAD_ASSIGN_OR_RETURN(const Selection selection,
                                Selection::Parse(absl::StrSplit(
                                    list == nullptr ? "auto" : list, ',')));
        return FindDevices(selection, {.hang_timeout = absl::Minutes(2)});
      }());
  return *kFound;
}

TEST(Discovery, FindsADevice) {
  ASSERT_OK(Found().status());
  EXPECT_FALSE(Found()->empty());
}

struct Subject {
  Device* device;
  Conversions conversions;
};

std::vector<Subject> Subjects() {
  std::vector<Subject> subjects;
  if (!Found().ok()) return subjects;
  for (const auto& device : *Found()) {
    for (const Conversions conversions : device->info().conversions) {
      subjects.push_back({device.get(), conversions});
    }
  }
  return subjects;
}

class Conformance : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    if (!device().info().unusable.empty())
      GTEST_SKIP() << device().info().unusable;
    auto queue = device().NewQueue(GetParam().conversions);
    // Only a GPU that is known to lack them is excused, and by name.
    if (GetParam().conversions == Conversions::kNative &&
        // NOLINTNEXTLINE(concurrency-mt-unsafe)
        std::getenv("GAMMAD_CONFORMANCE_NO_NATIVE") != nullptr)
      GTEST_SKIP() << "GAMMAD_CONFORMANCE_NO_NATIVE is set";
    ASSERT_OK(queue.status());
    queue_ = *std::move(queue);
  }

  static Device& device() { return *GetParam().device; }
  Queue& queue() { return *queue_; }

 private:
  std::unique_ptr<Queue> queue_;
};

// Also checks that nothing is written past the end.
void ExpectSamples(Device& device, Queue& queue, const KernelJob& job) {
  constexpr size_t kMargin = 64;
  constexpr std::byte kUntouched{0xA5};
  std::vector<std::byte> expected = scalar::Bytes(job);
  expected.resize(expected.size() + kMargin, kUntouched);
  ASSERT_OK_AND_ASSIGN(const Buffer buffer,
                       device.Allocate(Memory::kHost, expected.size()));
  std::fill_n(buffer.get(), expected.size(), kUntouched);
  ASSERT_OK(queue.Fill(job, {Memory::kHost, buffer}));
  EXPECT_TRUE(SameBytes(expected, buffer.get()));
}

void ExpectCounts(Queue& queue, const KernelJob& job,
                  const std::vector<double>& values,
                  const std::vector<double>& edges) {
  std::vector<uint32_t> expected(edges.size() + 1);
  for (const double x : values)
    ++expected[std::ranges::upper_bound(edges, x) - edges.begin()];
  ASSERT_OK_AND_ASSIGN(const auto binning, MakeBinning(edges));
  ASSERT_OK_AND_ASSIGN(const auto counts, queue.Histogram(job, *binning));
  EXPECT_EQ(counts, expected);
}

TEST_P(Conformance, PassesTheSelfTest) {
  for (const Module module : ModulesOf(kGamma))
    ASSERT_OK(SelfTest(device(), queue(), module));
}

// Only gamma's kernels depend on the conversions.
TEST_P(Conformance, PassesTheSelfTestOfEveryOtherRow) {
  if (GetParam().conversions != device().info().conversions.back())
    return SUCCEED() << "they run under the last conversions";
  for (const DistributionInfo& info : std::span(kTable).subspan(1)) {
    for (const Module module : ModulesOf(info.number))
      ASSERT_OK(SelfTest(device(), queue(), module));
  }
}

TEST_P(Conformance, PassesTheSelfTestsOfModels) {
  if (GetParam().conversions != device().info().conversions.back())
    return SUCCEED() << "they run under the last conversions";
  for (const DistributionInfo& info : kDistributions) {
    if (!HasListedFill(info.number)) continue;
    ASSERT_OK(
        SelfTest(device(), queue(), {info.number, Operation::kListedFill}));
  }
  ASSERT_OK(SelfTest(device(), queue(), {kGamma, Operation::kColumns}));
}

TEST_P(Conformance, FillsAnySpec) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200; ++i) {
    const GammaSpec spec = RandomSpec(random, 50'000);
    SCOPED_TRACE(Describe(spec));
    ExpectSamples(device(), queue(), GammaJob(spec));
  }
}

TEST_P(Conformance, FillsItsLargestLaunch) {
  const size_t bytes = std::min<size_t>(queue().limits().fill_bytes, 64 << 20);
  ExpectSamples(
      device(), queue(),
      GammaJob(
          {.shape = 1.1644, .offset = 3, .count = bytes / sizeof(double)}));
}

// Common jobs take the main loop, of which there is a copy for each form of the
// shape and each dtype. The counts span whole units, and the grid too.
TEST_P(Conformance, RunsEveryCopyOfTheMainLoop) {
  for (const double shape : {0.003, 0.7, 1.0, 300.0}) {
    for (const Dtype dtype : kDtypes) {
      const GammaSpec spec = {.shape = shape,
                              .scale = 0.37,
                              .offset = (uint64_t{1} << 32) - 40'001,
                              .count = 60'000,
                              .dtype = dtype};
      SCOPED_TRACE(Describe(spec));
      const KernelJob job = GammaJob(spec);
      ExpectSamples(device(), queue(), job);
      std::fill_n(queue().elements(0).begin(), job.count, shape);
      KernelJob with_shapes = job;
      with_shapes.arrays = 1;
      ASSERT_OK_AND_ASSIGN(const Buffer each,
                           device().Allocate(Memory::kHost, BytesOf(job)));
      ASSERT_OK(queue().Fill(with_shapes, {Memory::kHost, each}));
      EXPECT_TRUE(SameBytes(CpuBytes(spec), each.get()));
      ASSERT_OK_AND_ASSIGN(const MomentsState state, ReduceOn(queue(), job));
      EXPECT_EQ(BitsOf(state.Root()), BitsOf(CpuState(spec, 1).Root()));
      const std::vector<double> values = CpuValues(spec);
      std::set<double> edges(values.begin(), values.begin() + 300);
      edges.insert(HUGE_VAL);
      ExpectCounts(queue(), job, values, {edges.begin(), edges.end()});
    }
  }
}

// The kernel writes the destination itself, here at every alignment in a line.
TEST_P(Conformance, FillsInPlaceAtAnyElement) {
  constexpr std::byte kUntouched{0xA5};
  for (const Dtype dtype : kDtypes) {
    for (size_t skipped = 1; skipped <= 16; skipped += 3) {
      const KernelJob job = GammaJob({.shape = 1.1644,
                                      .offset = 500 * skipped,
                                      .count = 5000,
                                      .dtype = dtype});
      const size_t margin = skipped * SizeOf(dtype);
      std::vector<std::byte> expected(BytesOf(job) + 2 * margin, kUntouched);
      std::ranges::copy(scalar::Bytes(job), expected.data() + margin);
      // A GPU reaches pinned memory as it does its own.
      ASSERT_OK_AND_ASSIGN(const Buffer buffer,
                           device().Allocate(Memory::kHost, expected.size()));
      std::fill_n(buffer.get(), expected.size(), kUntouched);
      ASSERT_OK(queue().Fill(
          job, {Memory::kDevice, Buffer(buffer, buffer.get() + margin)}));
      EXPECT_TRUE(SameBytes(expected, buffer.get()))
          << NameOf(dtype) << " " << skipped;
    }
  }
}

// In whole blocks, a GPU looks for these only where the upper halves point.
TEST_P(Conformance, FindsZerosInfinitiesAndCloseExtremesInWholeBlocks) {
  for (GammaSpec spec : std::vector<GammaSpec>{
           {.shape = 0.01},                   // About one zero in a block.
           {.shape = 1, .scale = 0x1p1021},   // About one infinity.
           {.shape = 0.002, .scale = 1e-10},  // Subnormals among the zeros.
           {.shape = 1e15},                   // Equal upper halves.
           {.shape = 8, .log = true},         // About one negative number.
           {.shape = 1e15,
           .scale = 1e-15,
           .dtype = Dtype::kF16,
           .log = true},                       // Zeros of both signs.
           {.shape = 4e-308, .log = true}}) {  // Minus infinity.
    spec.count = 8 * kBlockSize;
    ASSERT_OK_AND_ASSIGN(const MomentSums summary,
                         queue().Reduce(GammaJob(spec)));
    EXPECT_EQ(BitsOf(summary), BitsOf(CpuState(spec, 1).Root()))
        << Describe(spec);
  }
}

TEST_P(Conformance, SummarizesAnySpec) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 150; ++i) {
    const GammaSpec spec = RandomSpec(random, 100'000);
    ASSERT_OK_AND_ASSIGN(const MomentsState state,
                         ReduceOn(queue(), GammaJob(spec)));
    ASSERT_EQ(BitsOf(state.Root()), BitsOf(CpuState(spec, 1).Root()))
        << Describe(spec);
  }
}

TEST_P(Conformance, SummarizesItsLargestNode) {
  const uint64_t count = queue().limits().slice_blocks * kBlockSize;
  const GammaSpec spec = {.shape = 0.7,
                          .offset = count + 5,
                          .count = count - 11,
                          .dtype = Dtype::kBf16};
  ASSERT_OK_AND_ASSIGN(const MomentSums summary,
                       queue().Reduce(GammaJob(spec)));
  EXPECT_EQ(BitsOf(summary), BitsOf(CpuState(spec, 1).Root()));
}

TEST_P(Conformance, CountsAnySpecBetweenAnyEdges) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 100; ++i) {
    const GammaSpec spec = RandomSpec(random, 100'000);
    const std::vector<double> values = CpuValues(spec);
    // Samples themselves and their neighbours, far outliers, and both
    // infinities.
    std::set<double> edges = {i % 2 == 0 ? -HUGE_VAL : -0.0,
                              i % 3 == 0 ? HUGE_VAL : 1e300};
    for (uint64_t n = random() % (i % 4 == 0 ? kMaxBins : 20); n != 0; --n) {
      const double x = values[random() % values.size()];
      edges.insert(n % 8 == 0 ? RandomSpec(random, 1).scale
                              : std::nextafter(x, n % 2 == 0 ? x : HUGE_VAL));
    }
    SCOPED_TRACE(Describe(spec));
    ExpectCounts(queue(), GammaJob(spec), values, {edges.begin(), edges.end()});
  }
}

TEST_P(Conformance, FillsEachElementAsItsScalarJob) {
  std::mt19937_64 random(4);
  for (uint32_t i = 0; i < 30; ++i) {
    const GammaSpec spec = RandomSpec(random, 6000);
    KernelJob job = GammaJob(spec);
    job.arrays = 1 + i % 3;
    const std::span<double> shapes = queue().elements(0);
    const std::span<double> scales = queue().elements(1);
    std::vector<std::byte> expected;
    for (size_t at = 0; at < spec.count; ++at) {
      const GammaSpec drawn = RandomSpec(random, 1);
      shapes[at] = drawn.shape;
      scales[at] = drawn.scale;
      GammaSpec one = spec;
      if (StrideOf(job, 0) != 0) one.shape = drawn.shape;
      if (StrideOf(job, 1) != 0) one.scale = drawn.scale;
      std::ranges::copy(
          scalar::Bytes(SliceOf(GammaJob(one), spec.offset + at, 1)),
          std::back_inserter(expected));
    }
    ASSERT_OK_AND_ASSIGN(const Buffer buffer,
                         device().Allocate(Memory::kHost, expected.size()));
    ASSERT_OK(queue().Fill(job, {Memory::kHost, buffer}));
    ASSERT_TRUE(SameBytes(expected, buffer.get())) << Describe(spec);
  }
}

// No valid shape gets there, but with c not a number every attempt fails.
TEST_P(Conformance, StopsAtTheAttemptCap) {
  KernelJob job = GammaJob({.shape = 2, .count = 3000});
  auto params = PreparedOf<scalar::Params>(job);
  params.c = std::numeric_limits<double>::quiet_NaN();
  std::memcpy(job.prepared, &params, sizeof(params));
  ASSERT_OK_AND_ASSIGN(const Buffer samples,
                       FillOnHost(device(), queue(), job));
  for (size_t i = 0; i < job.count; ++i) {
    ASSERT_EQ(Widen(Dtype::kF64, samples.get(), i), params.d);
  }
}

TEST_P(Conformance, RunsTwoQueuesAtOnce) {
  ASSERT_OK_AND_ASSIGN(const auto second,
                       device().NewQueue(GetParam().conversions));
  const auto run = [](Queue* queue, uint64_t seed) {
    for (uint64_t stream = 0; stream < 20; ++stream) {
      ExpectSamples(
          device(), *queue,
          GammaJob(
              {.shape = 3, .seed = seed, .stream = stream, .count = 20'000}));
    }
  };
  const std::jthread other(run, second.get(), 1);
  run(&queue(), 2);
}

INSTANTIATE_TEST_SUITE_P(Devices, Conformance, testing::ValuesIn(Subjects()),
                         [](const testing::TestParamInfo<Subject>& info) {
                           return absl::StrReplaceAll(
                                      info.param.device->info().id,
                                      {{":", ""}}) +
                                  "_" + NameOf(info.param.conversions);
                         });

}  // namespace
}  // namespace gammad
