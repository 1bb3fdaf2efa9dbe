// Any distribution, by its name and the names of its parameters:
//
//   gammad::Sampler sampler(*client, {"gamma", {{"shape", 2.5}, {"rate", 3}}});
//   auto result = sampler.Moments({.count = 1000000});
//
// `gammactl distributions` lists the names, and family.h has a function for
// each. Client's own calls are these with gamma filled in.
#ifndef GAMMAD_INCLUDE_GAMMAD_SAMPLER_H_
#define GAMMAD_INCLUDE_GAMMAD_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/client.h"

namespace gammad {

// Samples one distribution through a client. Each call works as Client's call
// of the same name. Thread-safe.
class Sampler {
 public:
  Sampler(Client client, Distribution distribution)
      : client_(std::move(client)), distribution_(std::move(distribution)) {}

  // Writes the samples to `out`, which is aligned for their dtype. Only a fill
  // in this process reports its progress.
  absl::StatusOr<Spec> FillBytes(const Samples& samples, void* out,
                                 const Progress& progress = {}) const;

  // Reads the samples in batches. Leave options.parameters empty.
  absl::StatusOr<std::unique_ptr<BatchReader>> Sample(
      const Samples& samples, const SampleOptions& options = {}) const;

  // Their moments, computed where they are made. Every argument is a scalar.
  absl::StatusOr<MomentsResult> Moments(const Samples& samples,
                                        const Progress& progress = {}) const;

  // The same for their counts between 2 to 4,097 increasing edges. With none,
  // it takes 32 bins of about equal probability.
  absl::StatusOr<HistogramResult> Histogram(
      const Samples& samples, std::vector<double> edges,
      const Progress& progress = {}) const;

  // The same for up to 1,024 quantiles, and their expected shortfalls. The
  // samples are made again in each of a few passes.
  absl::StatusOr<QuantilesResult> Quantiles(
      const Samples& samples, std::vector<double> probabilities,
      const Progress& progress = {}) const;

 private:
  Client client_;
  Distribution distribution_;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_SAMPLER_H_
