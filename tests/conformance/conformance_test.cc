// One suite over every module of every device that the backends find, or of
// those in GAMMAD_CONFORMANCE_DEVICES. A name there with no device is a
// failure.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <random>
#include <set>
#include <thread>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "kernels/binning.h"
#include "server/pool/moments_task.h"
#include "server/pool/pool.h"
#include "server/pool/self_test.h"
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

struct Module {
  Device* device;
  Conversions conversions;
};

std::vector<Module> Modules() {
  std::vector<Module> modules;
  if (!Found().ok()) return modules;
  for (const auto& device : *Found()) {
    for (const Conversions conversions : device->info().conversions) {
      modules.push_back({device.get(), conversions});
    }
  }
  return modules;
}

class Conformance : public testing::TestWithParam<Module> {
 protected:
  void SetUp() override {
    if (!device().info().unusable.empty())
      GTEST_SKIP() << device().info().unusable;
    auto queue = device().NewQueue(GetParam().conversions);
    if (!queue.ok() && GetParam().conversions == Conversions::kNative) {
      GTEST_SKIP() << "no native conversions: " << queue.status();
    }
    ASSERT_OK(queue.status());
    queue_ = *std::move(queue);
  }

  static Device& device() { return *GetParam().device; }
  Queue& queue() { return *queue_; }

 private:
  std::unique_ptr<Queue> queue_;
};

// Also checks that nothing is written past the end.
void ExpectSamples(Device& device, Queue& queue, const Job& job) {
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

TEST_P(Conformance, PassesTheSelfTest) {
  ASSERT_OK(SelfTest(device(), queue()));
}

TEST_P(Conformance, FillsAnySpec) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200; ++i) {
    const Spec spec = RandomSpec(random, 50'000);
    SCOPED_TRACE(Describe(spec));
    ExpectSamples(device(), queue(), MakeJob(spec));
  }
}

TEST_P(Conformance, FillsItsLargestLaunch) {
  const size_t bytes = std::min<size_t>(queue().limits().fill_bytes, 64 << 20);
  ExpectSamples(
      device(), queue(),
      MakeJob({.shape = 1.1644, .offset = 3, .count = bytes / sizeof(double)}));
}

TEST_P(Conformance, SummarizesAnySpec) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 150; ++i) {
    const Spec spec = RandomSpec(random, 100'000);
    ASSERT_OK_AND_ASSIGN(const MomentsState state,
                         Summarize(queue(), MakeJob(spec)));
    ASSERT_EQ(BitsOf(state.Root()), BitsOf(CpuState(spec, 1).Root()))
        << Describe(spec);
  }
}

TEST_P(Conformance, SummarizesItsLargestNode) {
  const uint64_t count = queue().limits().slice_blocks * kBlockSize;
  const Spec spec = {.shape = 0.7,
                     .offset = count + 5,
                     .count = count - 11,
                     .dtype = Dtype::kBf16};
  ASSERT_OK_AND_ASSIGN(const Summary summary, queue().Reduce(MakeJob(spec)));
  EXPECT_EQ(BitsOf(summary), BitsOf(CpuState(spec, 1).Root()));
}

TEST_P(Conformance, CountsAnySpecBetweenAnyEdges) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 100; ++i) {
    const Spec spec = RandomSpec(random, 100'000);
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
    const std::vector<double> sorted(edges.begin(), edges.end());
    std::vector<uint32_t> expected(sorted.size() + 1);
    for (const double x : values)
      ++expected[std::ranges::upper_bound(sorted, x) - sorted.begin()];
    ASSERT_OK_AND_ASSIGN(const auto binning, MakeBinning(sorted));
    ASSERT_OK_AND_ASSIGN(const auto counts,
                         queue().Histogram(MakeJob(spec), *binning));
    ASSERT_EQ(counts, expected) << Describe(spec);
  }
}

TEST_P(Conformance, FillsEachElementAsItsScalarJob) {
  std::mt19937_64 random(4);
  for (uint32_t i = 0; i < 30; ++i) {
    const Spec spec = RandomSpec(random, 6000);
    const Strides strides = {i % 3 == 0 ? 0U : 1U, i % 3 == 1 ? 0U : 1U};
    const auto [shapes, scales] = queue().elements();
    std::vector<std::byte> expected;
    for (size_t at = 0; at < spec.count; ++at) {
      const Spec drawn = RandomSpec(random, 1);
      shapes[at] = drawn.shape;
      scales[at] = drawn.scale;
      Spec one = spec;
      one.shape = shapes[at * strides.shapes];
      one.scale = scales[at * strides.scales];
      std::ranges::copy(scalar::Bytes(Slice(MakeJob(one), spec.offset + at, 1)),
                        std::back_inserter(expected));
    }
    ASSERT_OK_AND_ASSIGN(const Buffer buffer,
                         device().Allocate(Memory::kHost, expected.size()));
    ASSERT_OK(
        queue().FillEach(MakeJob(spec), strides, {Memory::kHost, buffer}));
    ASSERT_TRUE(SameBytes(expected, buffer.get())) << Describe(spec);
  }
}

// No valid shape gets there, but with c not a number every attempt fails.
TEST_P(Conformance, StopsAtTheAttemptCap) {
  Job job = MakeJob({.shape = 2, .count = 3000});
  job.params.c = std::numeric_limits<double>::quiet_NaN();
  ASSERT_OK_AND_ASSIGN(const Buffer samples,
                       FillOnHost(device(), queue(), job));
  for (size_t i = 0; i < job.count; ++i) {
    ASSERT_EQ(Widen(Dtype::kF64, samples.get(), i), job.params.d);
  }
}

TEST_P(Conformance, RunsTwoQueuesAtOnce) {
  ASSERT_OK_AND_ASSIGN(const auto second,
                       device().NewQueue(GetParam().conversions));
  const auto run = [](Queue* queue, uint64_t seed) {
    for (uint64_t stream = 0; stream < 20; ++stream) {
      ExpectSamples(
          device(), *queue,
          MakeJob(
              {.shape = 3, .seed = seed, .stream = stream, .count = 20'000}));
    }
  };
  const std::jthread other(run, second.get(), 1);
  run(&queue(), 2);
}

INSTANTIATE_TEST_SUITE_P(Devices, Conformance, testing::ValuesIn(Modules()),
                         [](const testing::TestParamInfo<Module>& info) {
                           return absl::StrReplaceAll(
                                      info.param.device->info().id,
                                      {{":", ""}}) +
                                  "_" + NameOf(info.param.conversions);
                         });

}  // namespace
}  // namespace gammad
