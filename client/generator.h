// In place of an engine and std::gamma_distribution:
//
//   gammad::Generator gamma(*client, {.seed = 42, .stream = 7});
//   double x = gamma({.shape = 2.5, .rate = 3});

#ifndef GAMMAD_CLIENT_GENERATOR_H_
#define GAMMAD_CLIENT_GENERATOR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/position.h"

namespace gammad {

// A distribution, as in a Request.
struct Gamma {
  bool operator==(const Gamma&) const = default;

  double shape = 1;
  std::optional<double> scale = std::nullopt;
  std::optional<double> rate = std::nullopt;
  bool log = false;
};

// Takes the samples of one sequence in turn. Draw i is sample i of a request
// with its parameters, however those vary and wherever it was computed. While
// they stay the same it fetches ahead: first in this process, and for a long
// run from the daemon. A call that fails takes no sample. For one thread at a
// time.
class Generator {
 public:
  Generator(Client client, const Position& start);

  // Of the next sample that the caller gets, whatever has been fetched.
  Position position() const { return position_; }

  absl::StatusOr<double> Next(const Gamma& gamma) {
    if (ready_.empty() || gamma != gamma_) return NextSlowly(gamma);
    return Pop();
  }

  // The same, but an error throws absl::BadStatusOrAccess.
  double operator()(const Gamma& gamma) { return Next(gamma).value(); }

  // The next out.size() samples, as doubles or floats.
  template <typename T>
  absl::Status Fill(const Gamma& gamma, std::span<T> out,
                    const Parameters& parameters = {}) {
    const absl::Status status =
        client_.Fill(RequestFor(gamma, out.size()), out, parameters).status();
    return status.ok() ? Skip(out.size()) : status;
  }

  // For any other use of the next `count` samples. Skip them when it has
  // succeeded.
  Request RequestFor(const Gamma& gamma, uint64_t count) const;
  absl::Status Skip(uint64_t count);

 private:
  double Pop() {
    const double x = ready_.front();
    ready_ = ready_.subspan(1);
    ++position_.offset;
    return x;
  }

  absl::StatusOr<double> NextSlowly(const Gamma& gamma);
  absl::Status Prefetch();
  void EndRun();

  Client client_;
  Position position_;
  PhiloxKeys keys_;
  Gamma gamma_;
  uint64_t run_start_;  // The first index that was drawn with gamma_.
  std::span<const double> ready_;  // In buffer_.
  std::span<const double>
      fetched_;  // In the reader's batch, and next after those.
  std::vector<double> buffer_;
  std::unique_ptr<BatchReader> reader_;
};

}  // namespace gammad

#endif  // GAMMAD_CLIENT_GENERATOR_H_
