// Any distribution, by its name and the names of its parameters:
//
//   gammad::Sampler sampler(*client, {"gamma", {{"shape", 2.5}, {"rate", 3}}});
//   auto result = sampler.Moments({.count = 1000000});
//
// `gammactl distributions` lists the names. Client's own calls are these with
// gamma filled in.
#ifndef GAMMAD_CLIENT_SAMPLER_H_
#define GAMMAD_CLIENT_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace gammad {

// What is given for one parameter.
struct Argument {
  std::string name;
  double value = 1;
  // If it is set, this gives each sample its own value instead.
  Column values = nullptr;
};

// A distribution and its parameters. They are checked when it is used.
struct Distribution {
  std::string name;
  std::vector<Argument> arguments = {};
};

// Which samples of a distribution, and in what form. The fields mean what a
// Request's do.
struct Samples {
  uint64_t count = 0;
  // Drawn if empty. Requests that share a seed, a stream and an index share its
  // random bits, so their samples are not independent.
  std::optional<uint64_t> seed = std::nullopt;
  uint64_t stream = 0;
  uint64_t offset = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
  uint32_t algorithm = kAlgorithmVersion;
  std::vector<std::string> devices = {};
};

// Samples one distribution through a client. Each call works as Client's call
// of the same name. In a result's Spec, the shape and the scale are NaN unless
// the distribution is gamma. Thread-safe.
class Sampler {
 public:
  Sampler(Client client, Distribution distribution);

  // Writes the samples to `out`, which is aligned for their dtype.
  absl::StatusOr<Spec> FillBytes(const Samples& samples, void* out) const;

  // Reads the samples in batches. Leave options.parameters empty.
  absl::StatusOr<std::unique_ptr<BatchReader>> Sample(
      const Samples& samples, const SampleOptions& options = {}) const;

  // Their moments, computed where they are made. Every argument is a scalar.
  absl::StatusOr<MomentsResult> Moments(const Samples& samples,
                                        const Progress& progress = {}) const;

  // The same for their counts between 2 to 4,097 increasing edges.
  absl::StatusOr<HistogramResult> Histogram(
      const Samples& samples, std::vector<double> edges,
      const Progress& progress = {}) const;

 private:
  Client client_;
  Distribution distribution_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_SAMPLER_H_
