// The check with which a user found PyTorch's sampler wrong: ten million f64
// draws at each of four shapes, with mean and variance beside their expected
// values. It asks the daemon at GAMMAD_SERVER, or the default one.
#include <cmath>
#include <cstdint>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/exit_status.h"
#include "common/status_macros.h"
#include "gammad/client.h"

namespace {

constexpr uint64_t kCount = 10'000'000;
// Eight figures of a right sampler all stay inside this 199,999 times in
// 200,000.
constexpr double kMostErrors = 5;

absl::Status Run() {
  GAMMAD_ASSIGN_OR_RETURN(const auto client, gammad::Client::Connect());
  absl::PrintF("%8s %11s %9s %7s %11s %9s %7s  %-17s %s\n", "shape", "mean",
               "expected", "errors", "variance", "expected", "errors", "seed",
               "devices");
  bool passed = true;
  for (const double shape : {1.1644, 1.4164, 2.3335, 10.076}) {
    GAMMAD_ASSIGN_OR_RETURN(
        const gammad::MomentsResult result,
        client.Moments({.shape = shape, .rate = 1, .count = kCount}));
    const double mean = result.moments.mean.value_or(NAN);
    const double variance = result.moments.variance.value_or(NAN);
    const double mean_errors = (mean - shape) / std::sqrt(shape / kCount);
    const double variance_errors =
        (variance - shape) / std::sqrt((2 * shape + 6) * shape / kCount);
    absl::PrintF("%8.4f %11.6f %9.4f %+7.2f %11.6f %9.4f %+7.2f  %-17d %s\n",
                 shape, mean, shape, mean_errors, variance, shape,
                 variance_errors, result.spec.seed,
                 absl::StrJoin(result.devices, ","));
    passed = passed && std::abs(mean_errors) < kMostErrors &&
             std::abs(variance_errors) < kMostErrors;
  }
  if (!passed) return absl::DataLossError("FAILED: a figure is too far off.");
  absl::PrintF("Passed: every figure is within %g standard errors.\n",
               kMostErrors);
  return absl::OkStatus();
}

}  // namespace

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status.message() << "\n";
  return gammad::ExitStatus(status);
}
