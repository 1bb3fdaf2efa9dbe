// gammad_load ADDR REQUESTS: tests/soak.py's load. Four threads make every kind
// of call, with refusals, abandoned streams, cancels and new connections among
// them. It fails if a sample differs from this process's own.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <iostream>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "client/daemons/control.h"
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
  const absl::Status status = Sampler(client, model)
                                  .Quantiles({.count = 100, .seed = i}, {0.5})
                                  .status();
  return fails && absl::IsInvalidArgument(status) ? absl::OkStatus() : status;
}

// Finds its own request by a count that no other has.
absl::Status CancelOne(const Client& client, const char* address, uint64_t i) {
  const uint64_t count = (uint64_t{1} << 50) + i;
  GAMMAD_ASSIGN_OR_RETURN(
      const auto reader,
      client.Sample({.count = count},
                    {.transport = i / 1400 % 2 == 0 ? Transport::kSharedMemory
                                                    : Transport::kGrpc}));
  GAMMAD_RETURN_IF_ERROR(reader->Next().status());
  const Listing<RequestReport> running = ListCalls({.server = address});
  GAMMAD_RETURN_IF_ERROR(running.status);
  const auto own =
      std::ranges::find(running.rows, count, &RequestReport::count);
  if (own == running.rows.end()) return absl::InternalError("it is not listed");
  GAMMAD_RETURN_IF_ERROR(CancelCall({.server = address}, own->id));
  absl::Status status;
  while (status.ok()) status = reader->Next().status();
  return absl::IsAborted(status) ? absl::OkStatus() : status;
}

// From the daemon, because it names a device, and then from this process.
absl::Status CompareBroadcast(const Client& client, uint64_t i) {
  const std::vector<double> shapes = {0.3, 2, 9, 1.0 + i % 5};
  const Sampler sampler(client, {"gamma", {{"shape", ArrayOf(shapes)}}});
  Samples samples = {.count = 400, .seed = i, .devices = {"auto"}};
  samples.dimensions = {100, 4};
  std::vector<double> served(samples.count);
  std::vector<double> own(samples.count);
  GAMMAD_RETURN_IF_ERROR(sampler.FillBytes(samples, served.data()).status());
  samples.devices.clear();
  GAMMAD_RETURN_IF_ERROR(sampler.FillBytes(samples, own.data()).status());
  return served == own ? absl::OkStatus()
                       : absl::DataLossError("a broadcast differs");
}

absl::Status Call(const Client& client, const char* address, uint64_t i) {
  static const std::vector<double> kShapes(1000, 0.7);
  Request request = {.shape = 2.5, .count = 1 + i % kShapes.size(), .seed = i};
  SampleOptions options = {.transport = i % 3 == 0 ? Transport::kSharedMemory
                                                   : Transport::kGrpc};
  if (i % 7 == 0) return client.Moments(request).status();
  if (i % 7 == 1) return client.Histogram(request, {0, 1, 2}).status();
  if (i % 70 == 5) return CallModel(client, i / 70);
  if (i % 7 == 2) {
    request.shape = Request().shape;
    options.parameters.shapes = ColumnOf(kShapes);
  }
  if (i % 70 == 3) {
    request.devices = {"ze:999"};
    return absl::IsFailedPrecondition(client.Moments(request).status())
               ? absl::OkStatus()
               : absl::InternalError("no refusal");
  }
  if (i % 1400 == 12) return CancelOne(client, address, i);
  if (i % 70 == 6) return CompareBroadcast(client, i);
  std::vector<double> own(request.count);
  GAMMAD_RETURN_IF_ERROR(
      client.Fill(request, std::span(own), options.parameters).status());
  const bool abandon = i % 700 == 4;
  if (abandon) request.count = kIndexLimit;
  GAMMAD_ASSIGN_OR_RETURN(const auto reader, client.Sample(request, options));
  while (true) {
    GAMMAD_ASSIGN_OR_RETURN(const auto batch, reader->Next());
    if (!batch || abandon) return absl::OkStatus();
    if (std::memcmp(batch->data.data(), &own[batch->offset],
                    batch->data.size()) != 0)
      return absl::DataLossError("a batch differs");
  }
}

absl::Status Load(const char* address, std::atomic<int64_t>& left) {
  while (left > 0) {
    GAMMAD_ASSIGN_OR_RETURN(const Client client,
                            Client::Connect({.server = address}));
    for (int64_t calls = 0, i = 0; calls < 500 && (i = left--) > 0; ++calls)
      GAMMAD_RETURN_IF_ERROR(Call(client, address, i));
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
