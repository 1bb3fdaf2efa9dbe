#include "cli/bench/cases.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "kernels/exact/exact.h"

namespace gammad::bench {
namespace {

using Run = decltype(Case::run);

Run MomentsOf(const Client& client, const Request& request) {
  return [=](uint64_t count) {
    Request counted = request;
    counted.count = count;
    return client.Moments(counted).status();
  };
}

Run HistogramOf(const Client& client, const Request& request) {
  const auto edges =
      EqualProbabilityEdges({.operands = {{{request.shape}, {1}}}}, 1024);
  return [=](uint64_t count) {
    Request counted = request;
    counted.count = count;
    return client.Histogram(counted, edges).status();
  };
}

Run BatchesOf(const Client& client, const Request& request,
              const SampleOptions& options) {
  return [=](uint64_t count) {
    Request counted = request;
    counted.count = count;
    return Drain(client, counted, options);
  };
}

// Of any length: it goes round a short array.
Column MixedColumn(size_t period) {
  return [values = MixedParameters(period)](uint64_t first,
                                            std::span<double> out) {
    for (size_t at = first % values.size(); !out.empty(); at = 0) {
      const size_t size = std::min(out.size(), values.size() - at);
      std::copy_n(&values[at], size, out.begin());
      out = out.subspan(size);
    }
    return absl::OkStatus();
  };
}

}  // namespace

std::string CaseName(const std::string& who, const std::string& work,
                     Dtype dtype, double shape) {
  return absl::StrCat(who, "/", work, "/", NameOf(dtype), "/", shape);
}

absl::StatusOr<uint64_t> CountFor(const Case& one) {
  if (one.count != 0) return one.count;
  // The first call may pay for a connection or for memory.
  GAMMAD_RETURN_IF_ERROR(one.run(kBlockSize));
  for (uint64_t count = kBlockSize;; count *= 4) {
    const Stopwatch call;
    GAMMAD_RETURN_IF_ERROR(one.run(count));
    const double turns = absl::FDivDuration(call.Elapsed(), kTurn);
    if (turns > 0.3)
      return std::max<uint64_t>(kBlockSize, std::llround(count / turns));
  }
}

std::vector<double> MixedParameters(size_t count) {
  std::vector<double> values(count);
  std::mt19937_64 random(count);
  for (double& x : values)
    x = std::pow(10, std::uniform_real_distribution(-1.0, 2.0)(random));
  return values;
}

absl::Status Drain(const Client& client, const Request& request,
                   const SampleOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const auto reader, client.Sample(request, options));
  while (true) {
    GAMMAD_ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader->Next());
    if (!batch) return absl::OkStatus();
  }
}

std::vector<Case> ServiceCases(const Client& client, const std::string& device,
                               bool shared_memory) {
  std::vector<Case> cases;
  cases.reserve(3 * kDtypes.size() + kShapes.size() + 2);
  const auto request = [&device](Dtype dtype, double shape = kShape) {
    return Request{.shape = shape, .dtype = dtype, .devices = {device}};
  };
  for (const Dtype dtype : kDtypes) {
    cases.push_back({CaseName(device, "moments", dtype),
                     MomentsOf(client, request(dtype))});
  }
  for (const double shape : kShapes) {
    if (shape == kShape) continue;
    cases.push_back({CaseName(device, "moments", Dtype::kF64, shape),
                     MomentsOf(client, request(Dtype::kF64, shape))});
  }
  cases.push_back({CaseName(device, "histogram"),
                   HistogramOf(client, request(Dtype::kF64))});

  Parameters mixed;
  mixed.shapes = MixedColumn(16'384);
  mixed.scales = MixedColumn(16'381);
  const auto add_transport = [&](const char* way, Transport transport) {
    for (const Dtype dtype : kDtypes) {
      cases.push_back(
          {CaseName(device, way, dtype),
           BatchesOf(client, request(dtype), {.transport = transport})});
    }
    cases.push_back({absl::StrCat(device, "/", way, "/f64/each"),
                     BatchesOf(client, {.devices = {device}},
                               {.transport = transport, .parameters = mixed})});
  };
  add_transport("grpc", Transport::kGrpc);
  if (shared_memory) add_transport("shm", Transport::kSharedMemory);
  return cases;
}

std::vector<Case> CountCases(const Client& client, const std::string& device,
                             uint64_t largest) {
  std::vector<Case> cases;
  const Request request = {.shape = kShape, .devices = {device}};
  uint64_t count = 1;
  for (int power = 0; count <= largest; power += 2, count *= 100) {
    const std::string name =
        absl::StrCat(device, "/count/1e", absl::Dec(power, absl::kZeroPad2));
    cases.push_back({name + "/moments", MomentsOf(client, request), count});
    cases.push_back({name + "/batches", BatchesOf(client, request, {}), count});
  }
  return cases;
}

}  // namespace gammad::bench
