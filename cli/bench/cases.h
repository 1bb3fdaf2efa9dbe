// The service's part of the benchmark, for `gammactl bench` and for the full
// one.
#ifndef GAMMAD_CLI_BENCH_CASES_H_
#define GAMMAD_CLI_BENCH_CASES_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gammad/client.h"

namespace gammad::bench {

inline constexpr std::array kShapes = {0.05,   0.5,    0.8,    1.1644,
                                       1.4164, 2.3335, 10.076, 1000.0};
// For the cases that vary something else.
inline constexpr double kShape = 2.3335;

// About how long one measurement takes.
inline constexpr absl::Duration kTurn = absl::Milliseconds(100);

struct Case {
  std::string name;
  // Makes that many samples, and is timed by the wall clock.
  std::function<absl::Status(uint64_t count)> run;
  uint64_t count = 0;  // 0 leaves it to CountFor.
};

// As in cpu:0/moments/f64/2.3335.
std::string CaseName(const std::string& who, const std::string& work,
                     Dtype dtype = Dtype::kF64, double shape = kShape);

// Its own count, or else one that takes about a turn. Finding that warms it up.
absl::StatusOr<uint64_t> CountFor(const Case& one);

// From 0.1 to 100, and even in their logarithms.
std::vector<double> MixedParameters(size_t count);

// Reads a request's batches, and does nothing with them.
absl::Status Drain(const Client& client, const Request& request,
                   const SampleOptions& options = {});

// Each kind of work, shape, dtype and host transport, on an entry of a list of
// devices. The first case is that of the moments at kShape.
std::vector<Case> ServiceCases(const Client& client, const std::string& device,
                               bool shared_memory);

// Whole calls for 1, 100, 10,000 samples and so on, up to `largest`.
std::vector<Case> CountCases(const Client& client, const std::string& device,
                             uint64_t largest);

}  // namespace gammad::bench

#endif  // GAMMAD_CLI_BENCH_CASES_H_
