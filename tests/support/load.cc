// gammad_load ADDR REQUESTS: tests/soak.py's load. Four threads make every kind
// of call, with refusals, abandoned streams and new connections among them.

#include <atomic>
#include <iostream>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "common/status_macros.h"
#include "gammad/gammad.hpp"
#include "kernels/work/work.h"

namespace gammad {
namespace {

// Some have new data, some are kept by the daemon, and some fail.
absl::Status CallModel(const Client& client, uint64_t i) {
  const std::vector<double> shapes(i % 3 == 0 ? 5000 : 5, 0.7);
  const bool fails = i % 11 == 0;
  GAMMAD_ASSIGN_OR_RETURN(
      const Model model,
      Model::Create("x = 0\nfor i in range(poisson(1)): x += gamma(a[i % 5])\n"
                    "return x + sqrt(b)",
                    {{"a", ArrayOf(shapes)}, {"b", fails ? -1.0 : 1.0}}));
  const absl::Status status =
      Sampler(client, model).Quantiles({.count = 100, .seed = i}, {0.5}).status();
  return fails && absl::IsInvalidArgument(status) ? absl::OkStatus() : status;
}

absl::Status Call(const Client& client, uint64_t i) {
  static const std::vector<double> kShapes(1000, 0.7);
  Request request = {.shape = 2.5, .count = 1 + i % kShapes.size(), .seed = i};
  SampleOptions options = {.transport = i % 3 == 0 ? Transport::kSharedMemory
                                                   : Transport::kGrpc};
  if (i % 7 == 0) return client.Moments(request).status();
  if (i % 7 == 1) return client.Histogram(request, {0, 1, 2}).status();
  if (i % 70 == 5) return CallModel(client, i / 70);
  if (i % 7 == 2) options.parameters.shapes = ColumnOf(kShapes);
  if (i % 70 == 3) {
    request.devices = {"ze:999"};
    return absl::IsFailedPrecondition(client.Moments(request).status())
               ? absl::OkStatus()
               : absl::InternalError("no refusal");
  }
  const bool abandon = i % 700 == 4;
  if (abandon) request.count = kIndexLimit;
  GAMMAD_ASSIGN_OR_RETURN(const auto reader, client.Sample(request, options));
  while (true) {
    GAMMAD_ASSIGN_OR_RETURN(const auto batch, reader->Next());
    if (!batch || abandon) return absl::OkStatus();
  }
}

absl::Status Load(const char* address, std::atomic<int64_t>& left) {
  while (left > 0) {
    GAMMAD_ASSIGN_OR_RETURN(const Client client,
                            Client::Connect({.server = address}));
    for (int64_t calls = 0, i = 0; calls < 500 && (i = left--) > 0; ++calls)
      GAMMAD_RETURN_IF_ERROR(Call(client, i));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace gammad

int main(int argc, char** argv) {
  int64_t requests = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &requests)) return 2;
  std::atomic<int64_t> left = requests;
  std::vector<absl::Status> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (absl::Status& result : results)
      threads.emplace_back([&] { result = gammad::Load(argv[1], left); });
  }
  for (const absl::Status& result : results) {
    if (result.ok()) continue;
    std::cerr << result << "\n";
    return 1;
  }
}
