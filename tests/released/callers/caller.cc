// Makes each kind of call that the released C++ client offered, and prints the
// results exactly. It must keep to the released API.

#include <cstddef>
#include <cstdint>
#include <gammad/gammad.hpp>
#include <iostream>
#include <span>
#include <string>
#include <vector>

namespace {

// Enough that the client asks the daemon, and in several batches.
constexpr uint64_t kCount = 300'000;

// FNV-1a.
uint64_t Digest(std::span<const std::byte> bytes,
                uint64_t digest = 0xcbf29ce484222325) {
  for (const std::byte byte : bytes) {
    digest = (digest ^ static_cast<uint64_t>(byte)) * 0x100000001b3;
  }
  return digest;
}

// No two fields are alike, so that none can stand in for another.
gammad::Request SomeRequest() {
  return {.shape = 0.7,
          .rate = 3,
          .count = kCount,
          .seed = 42,
          .stream = 7,
          .offset = 4096};
}

void Print(const gammad::Spec& spec) {
  std::cout << spec.shape << " " << spec.scale << " " << spec.seed << " "
            << spec.stream << " " << spec.offset << " " << spec.count << " "
            << gammad::NameOf(spec.dtype) << " " << spec.log << "\n";
}

void PrintSamples(const gammad::Client& client, const gammad::Request& request,
                  const gammad::SampleOptions& options) {
  const auto reader = client.Sample(request, options).value();
  uint64_t digest = Digest({});
  uint64_t end = 0;
  while (const auto batch = reader->Next().value()) {
    digest = Digest(batch->data, digest);
    end = batch->offset + batch->count;
  }
  std::cout << "samples " << digest << " to " << end << " by transport "
            << static_cast<int>(reader->transport()) << " of ";
  Print(reader->spec());
}

void PrintEveryKindOfSample(const gammad::Client& client,
                            gammad::Transport transport) {
  gammad::SampleOptions options = {.batch = 65'536, .transport = transport};
  for (const gammad::Dtype dtype : gammad::kDtypes) {
    gammad::Request request = SomeRequest();
    request.dtype = dtype;
    request.log = dtype == gammad::Dtype::kF32;
    PrintSamples(client, request, options);
  }

  std::vector<double> first(kCount);
  std::vector<double> second(kCount);
  for (uint64_t i = 0; i < kCount; ++i) {
    first[i] = 0.25 * static_cast<double>(1 + i % 13);
    second[i] = static_cast<double>(1 + i % 7);
  }
  const gammad::Column shapes = gammad::ColumnOf(first);
  const gammad::Column others = gammad::ColumnOf(second);
  for (const gammad::Parameters& parameters :
       {gammad::Parameters{.shapes = shapes},
        gammad::Parameters{.scales = others},
        gammad::Parameters{.shapes = shapes, .rates = others}}) {
    gammad::Request request = SomeRequest();
    if (parameters.scales || parameters.rates) request.rate.reset();
    options.parameters = parameters;
    PrintSamples(client, request, options);
  }
}

void PrintSummaries(const gammad::Client& client) {
  const gammad::MomentsResult result = client.Moments(SomeRequest()).value();
  const gammad::Moments& moments = result.moments;
  std::cout << "moments " << moments.count << " " << moments.zeros << " "
            << moments.infinities << " " << moments.mean.value() << " "
            << moments.variance.value() << " " << moments.skewness.value()
            << " " << moments.excess_kurtosis.value() << " "
            << moments.min.value() << " " << moments.max.value() << " "
            << result.state.nodes().size() << " " << result.state.Root().m4
            << " " << *result.devices.begin() << " of ";
  Print(result.spec);

  const gammad::HistogramResult histogram =
      client.Histogram(SomeRequest(), {0.01, 0.1, 0.5, 1}).value();
  std::cout << "histogram " << histogram.below << " " << histogram.above;
  for (const uint64_t count : histogram.counts) std::cout << " " << count;
  for (const double edge : histogram.edges) std::cout << " " << edge;
  std::cout << " of ";
  Print(histogram.spec);
}

// Most of a generator is inline code, which reads its private members.
void PrintDraws(const gammad::Client& client) {
  gammad::Generator generator(client, {.seed = 42, .stream = 7, .offset = 9});
  std::vector<double> draws(10'000);
  for (double& draw : draws) draw = generator({.shape = 2.5, .scale = 2});
  std::vector<float> logs(kCount);
  const absl::Status status =
      generator.Fill({.shape = 0.1, .log = true}, std::span(logs));
  std::cout << "draws " << status << " "
            << Digest(std::as_bytes(std::span(draws))) << " "
            << Digest(std::as_bytes(std::span(logs))) << " "
            << generator.position().ToString() << "\n";
}

void PrintDevices(const gammad::Client& client) {
  const gammad::NodeReport node = client.ListDevices().value();
  std::cout << "node " << node.serving << " " << node.degraded << " "
            << node.memory_budget << "\n";
  for (const gammad::DeviceReport& device : node.devices) {
    std::cout << "device " << device.id << " " << device.backend << " "
              << device.healthy << " " << device.conversions << "\n";
  }
}

}  // namespace

int main() {
  std::cout << std::hexfloat;
  const gammad::Client client = gammad::Client::Connect().value().With(
      std::make_shared<gammad::Cancellation>());
  PrintEveryKindOfSample(client, gammad::Transport::kGrpc);
  PrintEveryKindOfSample(client, gammad::Transport::kSharedMemory);
  PrintSummaries(client);
  PrintDraws(client);
  PrintDevices(client);
  std::cout
      << "refusals "
      << client.Moments({.shape = -1, .count = 1}).status().code() << " "
      << client.Moments({.count = 1, .devices = {"ze:99"}}).status().code()
      << "\n";
}
