// Samples by their indices, with no state:
//
//   const gammad::Sequence sequence(seed, /*stream=*/step);
//   sequence.Fill({.shape = 2.5}, std::span(particle_ids), std::span(out));
#ifndef GAMMAD_INCLUDE_GAMMAD_SEQUENCE_H_
#define GAMMAD_INCLUDE_GAMMAD_SEQUENCE_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "gammad/rng.h"

namespace gammad {

// Sample i is the one that an Rng with this seed and stream takes i-th, from 0.
// Two draws at one index use the same random bits, even for different
// parameters. So give each use its own stream or its own indices, which are
// below 2^56. Thread-safe.
class Sequence {
 public:
  explicit Sequence(uint64_t seed, uint64_t stream = 0)
      : seed_(seed), stream_(stream) {}

  // One sample, on the CPU.
  absl::StatusOr<double> At(uint64_t index, const Gamma& gamma) const;
  absl::StatusOr<double> At(uint64_t index, const Distribution& distribution,
                            bool log = false) const;

  // As Rng::Fill, with an index for each sample. The indices lie where `out`
  // does. A GPU marks the sample of a bad one, as it does for a bad parameter.
  absl::Status Fill(const Distribution& distribution,
                    std::span<const uint64_t> indices, const Output& out,
                    const FillOptions& options = {}) const;

  template <typename T, size_t kExtent>
  absl::Status Fill(const Distribution& distribution,
                    std::span<const uint64_t> indices,
                    std::span<T, kExtent> out,
                    const FillOptions& options = {}) const {
    return Fill(distribution, indices, OutputOf(out.data(), out.size()),
                options);
  }

  template <typename T, size_t kExtent>
  absl::Status Fill(const Gamma& gamma, std::span<const uint64_t> indices,
                    std::span<T, kExtent> out, FillOptions options = {}) const {
    options.log = options.log || gamma.log;
    return Fill(Rng::Named(gamma), indices, out, options);
  }

 private:
  uint64_t seed_;
  uint64_t stream_;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_SEQUENCE_H_
