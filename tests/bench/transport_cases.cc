// The transports beside what limits them, on the CPU and on modelled tiles.

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "absl/strings/str_format.h"
#include "benchmark/benchmark.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "tests/bench/bench.h"
#include "tests/bench/modelled_tiles.h"

namespace gammad::bench {
namespace {

constexpr int kRounds = 9;
constexpr uint64_t kLongCall = 1 << 26;
constexpr uint64_t kShortCall = 1'000'000;
constexpr int kLaunchMicroseconds = 100;

// A modelled launch leaves its output as it was, and the daemon checks it. At
// this shape every sample rounds to zero, so what a real launch left is right.
constexpr double kVanishingShape = 1e-300;

struct Way {
  uint64_t samples;
  Action run;
};
using Ways = std::map<std::string, Way>;

Ways WaysOf(const Client& client, double shape,
            const std::shared_ptr<const std::vector<double>>& shapes) {
  const auto drain = [client](double shape, uint64_t count,
                              const SampleOptions& options) -> Way {
    return {count, [=] {
              return Drain(client, {.shape = shape, .count = count}, options);
            }};
  };
  const Column column = [shapes](uint64_t first, std::span<double> out) {
    return ColumnOf(*shapes)(first % (shapes->size() / 2), out);
  };
  const auto each = [&](Transport transport) {
    return drain(Request().shape, kLongCall / 4,
                 {.transport = transport, .parameters = {.shapes = column}});
  };
  const Way once =
      drain(shape, kShortCall, {.transport = Transport::kSharedMemory});
  constexpr int kCalls = 50;
  return {
      {"grpc", drain(shape, kLongCall / 2, {.transport = Transport::kGrpc})},
      {"shm",
       drain(shape, 2 * kLongCall, {.transport = Transport::kSharedMemory})},
      {"short shm",
       {kCalls * kShortCall,
        [once] {
          for (int i = 0; i < kCalls; ++i) GAMMAD_RETURN_IF_ERROR(once.run());
          return absl::OkStatus();
        }}},
      {"each grpc", each(Transport::kGrpc)},
      {"each shm", each(Transport::kSharedMemory)}};
}

// On one thread, over as much memory as the tiles copy through: from the
// buffers of four queues to the four slots of a ring.
Way PlainCopy() {
  constexpr size_t kSlot = 1 << 19;
  return {kLongCall,
          [memory = std::make_shared<std::vector<double>>(8 * kSlot)] {
            for (size_t i = 0; i < kLongCall / kSlot; ++i) {
              std::memcpy(&(*memory)[(4 + i % 4) * kSlot],
                          &(*memory)[i % 4 * kSlot], kSlot * sizeof(double));
              benchmark::ClobberMemory();
            }
            return absl::OkStatus();
          }};
}

// The ways take turns. Each ratio is the median of those of the rounds.
absl::StatusOr<std::string> CompareWays(Ways ways, const Daemon& constant,
                                        Way slowest_source) {
  ways["constant"] = WaysOf(constant.client(), kShape,
                            std::make_shared<std::vector<double>>())["grpc"];
  ways["source"] = std::move(slowest_source);
  std::map<std::string, std::array<double, kRounds>> rates;
  for (int round = -1; round < kRounds; ++round) {
    for (const auto& [name, way] : ways) {
      const Stopwatch running;
      GAMMAD_RETURN_IF_ERROR(way.run());
      rates[name][std::max(round, 0)] =
          way.samples / absl::ToDoubleMicroseconds(running.Elapsed());
    }
  }
  const auto median = [](std::array<double, kRounds> values) {
    std::ranges::sort(values);
    return values[kRounds / 2];
  };
  std::string text;
  for (const auto& [name, baseline, target] :
       {std::array{"grpc", "constant", "0.85"},
        {"shm", "source", "0.85"},
        {"short shm", "shm", "0.7"},
        {"each grpc", "each shm", "0.6"}}) {
    std::array<double, kRounds> ratios = {};
    std::ranges::transform(rates[name], rates[baseline], ratios.begin(),
                           std::divides());
    absl::StrAppendFormat(
        &text, "\n  %-9s %5.0f M/s over %-8s %5.0f: %.2f; target: at least %s",
        name, median(rates[name]), baseline, median(rates[baseline]),
        median(ratios), target);
  }
  return text;
}

// A caller's column is read in pieces of up to half this.
constexpr size_t kColumnValues = 1 << 19;

absl::StatusOr<std::string> OnModelledTiles(const Daemon& constant) {
  const auto tiles =
      ModelledTiles::Start("transports", {"--devices=ze:0,ze:1"});
  if (absl::IsNotFound(tiles.status()))
    return absl::StrCat("not measured: ", tiles.status().message());
  GAMMAD_RETURN_IF_ERROR(tiles.status());
  const Client& client = tiles->daemon->client();
  const auto shapes =
      std::make_shared<std::vector<double>>(kColumnValues, kVanishingShape);
  // Enough that every queue tests both its modules, and makes a whole slot.
  GAMMAD_RETURN_IF_ERROR(Drain(client, {.count = kColumnValues},
                               {.transport = Transport::kGrpc,
                                .parameters = {.shapes = ColumnOf(*shapes)}}));
  GAMMAD_RETURN_IF_ERROR(
      Drain(client, {.shape = kVanishingShape, .count = 1 << 23},
            {.batch = 1 << 19, .transport = Transport::kSharedMemory}));
  std::string all =
      absl::StrCat("SIMULATED, on two tiles with ", kLaunchMicroseconds,
                   " us for each launch. The source is a plain copy");
  for (const bool copies_too : {false, true}) {
    tiles->Model(kLaunchMicroseconds, copies_too);
    GAMMAD_ASSIGN_OR_RETURN(const std::string text,
                            CompareWays(WaysOf(client, kVanishingShape, shapes),
                                        constant, PlainCopy()));
    absl::StrAppend(&all, "\n The tiles' copies ",
                    copies_too ? "only wait:" : "take these cores:", text);
  }
  return all;
}

}  // namespace

void AddTransportCases(const std::string& id,
                       const std::shared_ptr<Daemon>& daemon,
                       const std::shared_ptr<Daemon>& constant,
                       uint64_t kernel_samples, const Action& kernel) {
  AddExperiment(id + "/transports", [=]() -> absl::StatusOr<std::string> {
    const auto shapes =
        std::make_shared<std::vector<double>>(MixedParameters(kColumnValues));
    GAMMAD_ASSIGN_OR_RETURN(
        const std::string text,
        CompareWays(WaysOf(daemon->client(), kShape, shapes), *constant,
                    {kernel_samples, kernel}));
    return "the source is its kernel" + text;
  });
  AddExperiment("simulated/transports",
                [=] { return OnModelledTiles(*constant); });
}

}  // namespace gammad::bench
