// What the two GPU examples share: particles whose clocks each advance by a
// gamma increment at every step. Neither the increments nor the clocks leave
// the GPU until the end.

#ifndef GAMMAD_EXAMPLES_GPU_CLOCKS_H_
#define GAMMAD_EXAMPLES_GPU_CLOCKS_H_

#include <cstdint>
#include <iostream>
#include <numeric>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "gammad/client.h"

namespace clocks {

constexpr uint32_t kParticles = 1 << 16;
constexpr uint32_t kGroupSize = 256;
constexpr uint32_t kSteps = 100;
constexpr double kShape = 0.5;
constexpr double kRate = 4;

// `advance` gets a step's increments, as an address on the target's GPU, and
// returns when the GPU has read them.
inline absl::Status Simulate(const gammad::DeviceTarget& target,
                             absl::FunctionRef<void(const void*)> advance) {
  GAMMAD_ASSIGN_OR_RETURN(const auto client, gammad::Client::Connect());
  GAMMAD_ASSIGN_OR_RETURN(
      const auto reader,
      client.Sample({.shape = kShape,
                     .rate = kRate,
                     .count = uint64_t{kSteps} * kParticles,
                     .seed = 42},
                    {.batch = kParticles, .device = target}));
  while (true) {
    GAMMAD_ASSIGN_OR_RETURN(const auto batch, reader->Next());
    if (!batch) return absl::OkStatus();
    advance(batch->data.data());
  }
}

// Returns the exit status.
inline int Report(const absl::Status& status, std::span<const double> clocks) {
  if (!status.ok()) {
    std::cerr << status.message() << "\n";
    return 1;
  }
  absl::PrintF("The mean clock is %.17g, and its expectation %g.\n",
               std::accumulate(clocks.begin(), clocks.end(), 0.0) / kParticles,
               kSteps * kShape / kRate);
  return 0;
}

}  // namespace clocks

#endif  // GAMMAD_EXAMPLES_GPU_CLOCKS_H_
