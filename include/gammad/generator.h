// In place of an engine and std::gamma_distribution:
//
//   gammad::Generator gamma(*client, {.seed = 42, .stream = 7});
//   double x = gamma({.shape = 2.5, .rate = 3});

#ifndef GAMMAD_INCLUDE_GAMMAD_GENERATOR_H_
#define GAMMAD_INCLUDE_GAMMAD_GENERATOR_H_

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/client.h"
#include "gammad/position.h"
#include "gammad/rng.h"

namespace gammad {

// An Rng whose large fills go to a daemon, and which makes single draws ahead
// while their parameters stay the same. Draw i is sample i of a request with
// its parameters, wherever it was computed. Thread-safe.
class Generator {
 public:
  Generator(Client client, const Position& start)
      : client_(std::move(client)), rng_(start) {}
  Generator(Generator&& other) noexcept
      : client_(std::move(other.client_)), rng_(std::move(other.rng_)) {}
  Generator& operator=(Generator&& other) noexcept;

  // Of the next sample that a caller gets.
  Position position() const { return rng_.position(); }

  const Client& client() const { return client_; }
  // For any other use of the next samples.
  Rng& rng() { return rng_; }

  absl::StatusOr<double> Next(const Gamma& gamma) {
    if (owner_ == ThisThread() && IsAhead(gamma)) [[likely]] {
      const uint64_t offset = rng_.offset_.value();
      const uint64_t i = offset - first_.offset;
      if (i < ahead_.size() && rng_.stream_ == first_.stream &&
          rng_.offset_.Move(offset, offset + 1)) [[likely]]
        return ahead_[i];
    }
    return NextSlowly(gamma);
  }

  // The same, but an error throws absl::BadStatusOrAccess.
  double operator()(const Gamma& gamma) { return Next(gamma).value(); }

  // The next out.size() samples, as doubles or floats.
  template <typename T>
  absl::Status Fill(const Gamma& gamma, std::span<T> out,
                    const Parameters& parameters = {}) {
    return rng_.Take(out.size(), [&](const Position& at) {
      return client_
          .Fill({gamma.shape, gamma.scale, gamma.rate, 0, at.seed, at.stream,
                 at.offset, Dtype::kF64, gamma.log},
                out, parameters)
          .status();
    });
  }

 private:
  bool IsAhead(const Gamma& gamma) const {
    return gamma.shape == shape_ && Factor(gamma) == factor_ &&
           FormOf(gamma) == form_;
  }
// g++ reads an empty optional's value ahead of its test, and then warns of
// that.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
  static double Factor(const Gamma& gamma) {
    return gamma.rate.value_or(gamma.scale.value_or(1));
  }
#pragma GCC diagnostic pop
  static int FormOf(const Gamma& gamma) {
    return gamma.log * 4 + gamma.scale.has_value() * 2 + gamma.rate.has_value();
  }

  absl::StatusOr<double> NextSlowly(const Gamma& gamma);

  Client client_;
  Rng rng_;

  // The first thread to make a single draw. No other touches what follows, so
  // no draw takes a lock.
  std::atomic<uintptr_t> owner_ = 0;
  double shape_ = 0;
  double factor_ = 0;
  int form_ = 0;
  uint64_t run_ = 0;  // How many draws in a row have had those three.
  Position first_;    // Of the samples that were made ahead.
  std::vector<double> ahead_;
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_GENERATOR_H_
