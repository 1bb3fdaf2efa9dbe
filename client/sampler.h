// Any distribution, by its name and the names of its parameters:
//
//   gammad::Sampler sampler(*client, {"gamma", {{"shape", 2.5}, {"rate", 3}}});
//   auto result = sampler.Moments({.count = 1000000});
//
// `gammactl distributions` lists the names, and family.h has a function for
// each. Client's own calls are these with gamma filled in.
#ifndef GAMMAD_CLIENT_SAMPLER_H_
#define GAMMAD_CLIENT_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "kernels/array.h"

namespace gammad {

// What is given for one parameter: a number, or a number for each sample.
struct Argument {
  Argument(std::string name, double value)
      : name(std::move(name)), value(value) {}
  Argument(std::string name, Array array)
      : name(std::move(name)), array(std::move(array)) {}
  // For values that need not fit in memory. Only a Sampler takes these.
  Argument(std::string name, Column values)
      : name(std::move(name)), values(std::move(values)) {}

  bool is_scalar() const { return !array && !values; }

  std::string name;
  double value = 1;
  std::optional<Array> array;
  Column values;
};

// A distribution and its parameters. They are checked when it is used.
struct Distribution {
  std::string name;
  std::vector<Argument> arguments = {};

  // For Dirichlet, whose samples are rows: counts and offsets are of rows. The
  // width may be 0 if it is the last dimension of an Array.
  uint32_t width = 0;
  // The only component to deliver, from 0. A summary needs it.
  std::optional<uint32_t> component = std::nullopt;
};

// Exact order statistics. With the samples in rising order, a value is the one
// of rank ceil(count * p), or the least if that is 0. A probability p stands
// for the shortest decimal number that reads back as it.
struct QuantilesResult {
  Spec spec;
  std::vector<double> probabilities;
  std::vector<double> values;
  // The mean of the upper count * (1 - p) samples, exact and rounded once.
  std::vector<double> shortfalls;
  int passes = 0;  // How many times the samples were made.
  std::set<std::string> devices;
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
  // Empty means int64 for counts, and otherwise f64.
  std::optional<Dtype> dtype = std::nullopt;
  bool log = false;
  uint32_t algorithm = kAlgorithmVersion;
  std::vector<std::string> devices = {};
  // What any Arrays broadcast to. Their product is the count. Empty means one
  // dimension.
  std::vector<int64_t> dimensions = {};
};

// Samples one distribution through a client. Each call works as Client's call
// of the same name. In a result's Spec, the shape and the scale are NaN unless
// the distribution is gamma. Thread-safe.
class Sampler {
 public:
  Sampler(Client client, Distribution distribution);

  // Writes the samples to `out`, which is aligned for their dtype. Only a fill
  // in this process reports its progress.
  absl::StatusOr<Spec> FillBytes(const Samples& samples, void* out,
                                 const Progress& progress = {}) const;

  // Whether that would compute in this process, which is quicker for a few
  // samples, and for any number if the daemon is on this node and has no GPU.
  bool FillsInProcess(const Samples& samples) const;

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

#endif  // GAMMAD_CLIENT_SAMPLER_H_
