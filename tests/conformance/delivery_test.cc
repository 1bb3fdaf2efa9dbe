// Every way to get samples from the running daemon at GAMMAD_SERVER, against
// the CPU's kernel in this process. Device batches are imported from the first
// healthy device of each backend.

#include <algorithm>
#include <map>
#include <random>

#include "absl/time/clock.h"
#include "gammad/gammad.hpp"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/exact/exact.h"
#include "tests/support/consumer.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

using ::testing::HasSubstr;

const absl::StatusOr<Client>& TheClient() {
  static const auto* const kClient =
      new absl::StatusOr<Client>(Client::Connect());
  return *kClient;
}

std::vector<DeviceReport> HealthyDevices() {
  if (!TheClient().ok()) return {};
  std::vector<DeviceReport> devices =
      TheClient()->ListDevices().value_or(NodeReport()).devices;
  std::erase_if(devices,
                [](const DeviceReport& device) { return !device.healthy; });
  return devices;
}

Request RequestFor(const GammaSpec& spec) {
  return {spec.shape,  spec.scale,  std::nullopt, spec.count, spec.seed,
          spec.stream, spec.offset, spec.dtype,   spec.log};
}

// Empty, which is the daemon's own list, or any of its devices.
std::vector<std::string> RandomDevices(std::mt19937_64& random) {
  std::vector<std::string> ids;
  for (const DeviceReport& device : HealthyDevices()) {
    if (random() % 2 == 0) ids.push_back(device.id);
  }
  return ids;
}

struct Way {
  std::string name;
  Transport transport;
  DeviceReport device;
};

std::vector<Way> Ways() {
  std::vector<Way> ways = {{"grpc", Transport::kGrpc, {}},
                           {"shm", Transport::kSharedMemory, {}}};
  for (const DeviceReport& device : HealthyDevices()) {
    if (device.backend != "cpu" && device.backend != ways.back().name)
      ways.push_back({device.backend, Transport::kDeviceMemory, device});
  }
  return ways;
}

class Delivery : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override {
    ASSERT_OK(TheClient().status());
    if (GetParam().transport != Transport::kDeviceMemory) return;
    ASSERT_OK_AND_ASSIGN(consumer_, Consumer::Open(GetParam().device));
  }

  absl::StatusOr<std::unique_ptr<BatchReader>> Open(Request request,
                                                    SampleOptions options) {
    options.transport = GetParam().transport;
    if (consumer_) {
      options.device = consumer_->target();
      request.devices.clear();
    }
    return TheClient()->Sample(request, options);
  }

  absl::Status Append(const Batch& batch, std::vector<std::byte>& bytes) {
    bytes.resize(bytes.size() + batch.data.size());
    std::byte* const to = &*(bytes.end() - batch.data.size());
    if (consumer_) return consumer_->Fetch(batch.data, to);
    std::ranges::copy(batch.data, to);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::byte>> ReadAll(const Request& request,
                                                 const SampleOptions& options) {
    GAMMAD_ASSIGN_OR_RETURN(const auto reader, Open(request, options));
    EXPECT_EQ(reader->transport(), GetParam().transport);
    std::vector<std::byte> bytes;
    while (true) {
      GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
      if (!batch) return bytes;
      EXPECT_EQ(batch->offset,
                request.offset + bytes.size() / SizeOf(request.dtype));
      EXPECT_FALSE(batch->devices.empty());
      EXPECT_TRUE(options.batch == 0 || batch->count <= options.batch);
      GAMMAD_RETURN_IF_ERROR(Append(*batch, bytes));
    }
  }

  static uint64_t MemoryUsed() {
    return TheClient()->ListDevices().value_or(NodeReport()).memory_used;
  }

  static void AwaitNoMemoryUsed() {
    for (int i = 0; i < 6000 && MemoryUsed() != 0; ++i)
      absl::SleepFor(absl::Milliseconds(10));
    EXPECT_EQ(MemoryUsed(), 0);
  }

  std::unique_ptr<Consumer> consumer_;
};

TEST_P(Delivery, GivesTheCpusBytesForAnySpecBatchAndDevices) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 40; ++i) {
    GammaSpec spec = RandomSpec(random, 3'000'000);
    if (i == 0) spec.count = 0;
    Request request = RequestFor(spec);
    request.devices = RandomDevices(random);
    const uint64_t batch =
        random() % 3 == 0 ? 0 : 1 + spec.count / (1 + random() % 50);
    SCOPED_TRACE(absl::StrCat(Describe(spec), " batch ", batch));
    ASSERT_OK_AND_ASSIGN(const auto bytes, ReadAll(request, {.batch = batch}));
    ASSERT_TRUE(bytes == CpuBytes(spec));
  }
}

TEST_P(Delivery, GivesAModelsRows) {
  ASSERT_OK_AND_ASSIGN(
      const Model model,
      Model::Create("a = gamma(2)\nb = a + gamma(a)\nreturn a, b"));
  std::vector<double> expected(2 * size_t{40'000});
  ASSERT_OK(DefaultRng(5).Fill(model, std::span(expected)));
  SampleOptions options = {.batch = 7000, .transport = GetParam().transport};
  if (consumer_) options.device = consumer_->target();
  ASSERT_OK_AND_ASSIGN(const auto reader,
                       Sampler(*TheClient(), model)
                           .Sample({.count = 40'000, .seed = 5}, options));
  std::vector<std::byte> bytes;
  while (bytes.size() < std::span(expected).size_bytes()) {
    ASSERT_OK_AND_ASSIGN(const std::optional<Batch> batch, reader->Next());
    ASSERT_OK(batch ? Append(*batch, bytes)
                    : absl::OutOfRangeError("it ended"));
  }
  EXPECT_TRUE(std::ranges::equal(bytes, std::as_bytes(std::span(expected))));
}

TEST_P(Delivery, AnElementEqualsTheSampleOfAScalarRequest) {
  std::mt19937_64 random(4);
  for (int columns = 1; columns < 12; ++columns) {
    GammaSpec spec = RandomSpec(random, 3'000'000);
    spec.count = columns == 5 ? 1'500'001 : spec.count % 200'000;
    const bool has_shapes = columns % 2 == 1;
    const int second = columns / 2 % 3;  // None, scales or rates.
    std::vector<double> shapes(spec.count);
    std::vector<double> seconds(spec.count);
    std::vector<std::byte> expected(spec.count * SizeOf(spec.dtype));
    // Runs of equal parameters, so that one scalar job checks many elements.
    for (uint64_t i = 0, run = 0; i < spec.count; i += run) {
      run = std::min(spec.count - i,
                     1 + random() % (random() % 2 == 0 ? 2 : 400));
      GammaSpec scalar = spec;
      const double value = std::max(RandomSpec(random, 1).scale, 1e-300);
      if (has_shapes) scalar.shape = RandomSpec(random, 1).shape;
      if (second != 0) scalar.scale = second == 1 ? value : 1 / value;
      std::fill_n(&shapes[i], run, scalar.shape);
      std::fill_n(&seconds[i], run, value);
      cpu::Fill(SliceOf(GammaJob(scalar), spec.offset + i, run),
                &expected[i * SizeOf(spec.dtype)]);
    }
    Request request = RequestFor(spec);
    request.devices = RandomDevices(random);
    SampleOptions options;
    if (has_shapes) {
      options.parameters.shapes = ColumnOf(shapes);
      request.shape = Request().shape;
    }
    if (second != 0) {
      (second == 1 ? options.parameters.scales : options.parameters.rates) =
          ColumnOf(seconds);
      request.scale.reset();
    }
    SCOPED_TRACE(absl::StrCat(Describe(spec), " columns ", columns));
    ASSERT_OK_AND_ASSIGN(const auto bytes, ReadAll(request, options));
    ASSERT_TRUE(bytes == expected);
  }
}

TEST_P(Delivery, RefusesABadElementWithItsIndexAndValue) {
  std::vector<double> rates(300'000, 2);
  rates[270'001] = -0.5;
  const absl::Status status =
      ReadAll({.count = rates.size(), .offset = 9},
              {.parameters = {.rates = ColumnOf(rates)}})
          .status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(std::string(status.message()),
              HasSubstr("element 270001: rate is -0.5"));
}

// The request is longer than any ring, so the daemon has reason to write each
// slot again.
TEST_P(Delivery, LeavesAHeldBatchAloneAndChargesForIt) {
  AwaitNoMemoryUsed();
  ASSERT_OK_AND_ASSIGN(
      auto reader,
      Open({.shape = 2, .count = uint64_t{1} << 40, .seed = 1}, {}));
  uint64_t largest = 0;
  for (int i = 0; i < 6; ++i) {
    ASSERT_OK_AND_ASSIGN(const std::optional<Batch> batch, reader->Next());
    if (i % 5 == 0) absl::SleepFor(absl::Milliseconds(500));
    std::vector<std::byte> bytes;
    ASSERT_OK(Append(*batch, bytes));
    ASSERT_TRUE(bytes == CpuBytes({.shape = 2,
                                   .seed = 1,
                                   .offset = batch->offset,
                                   .count = batch->count}));
    largest = bytes.size();
  }
  EXPECT_GE(MemoryUsed(), largest);
  reader.reset();
  AwaitNoMemoryUsed();
}

INSTANTIATE_TEST_SUITE_P(Ways, Delivery, testing::ValuesIn(Ways()),
                         [](const testing::TestParamInfo<Way>& info) {
                           return info.param.name;
                         });

TEST(Summaries, MatchTheSamplesForAnySpecEdgesAndDevices) {
  ASSERT_OK(TheClient().status());
  std::mt19937_64 random(5);
  for (int i = 0; i < 40; ++i) {
    const GammaSpec spec = RandomSpec(random, 3'000'000);
    SCOPED_TRACE(Describe(spec));
    Request request = RequestFor(spec);
    request.devices = RandomDevices(random);
    ASSERT_OK_AND_ASSIGN(const MomentsResult moments,
                         TheClient()->Moments(request));
    EXPECT_EQ(BitsOf(moments.state.Root()), BitsOf(CpuState(spec).Root()));

    ASSERT_OK_AND_ASSIGN(
        const HistogramResult histogram,
        TheClient()->Histogram(
            request, EqualProbabilityEdges(ToWork(spec), 1 << (i % 10))));
    std::vector<uint64_t> places(histogram.edges.size() + 1);
    for (const double x : CpuValues(spec))
      ++places[std::ranges::upper_bound(histogram.edges, x) -
               histogram.edges.begin()];
    EXPECT_EQ(histogram.below, places.front());
    EXPECT_EQ(histogram.counts,
              std::vector(places.begin() + 1, places.end() - 1));
    EXPECT_EQ(histogram.above, places.back());
  }
}

TEST(Summaries, ReportProgressAndCanBeCancelled) {
  ASSERT_OK(TheClient().status());
  std::vector<uint64_t> reports;
  const auto twice = [&reports](uint64_t done) {
    if (done != 0) reports.push_back(done);  // It first looks for the edges.
    return reports.size() < 2;
  };
  EXPECT_TRUE(absl::IsCancelled(
      TheClient()
          ->Histogram({.count = kIndexLimit, .devices = {"cpu"}}, {}, twice)
          .status()));
  ASSERT_EQ(reports.size(), 2);
  EXPECT_LT(reports[0], reports[1]);
}

}  // namespace
}  // namespace gammad
