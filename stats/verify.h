// The acceptance test of a device, one shape at a time.

#ifndef GAMMAD_STATS_VERIFY_H_
#define GAMMAD_STATS_VERIFY_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/moments.h"
#include "kernels/spec.h"
#include "stats/check.h"
#include "stats/count_checks.h"

namespace gammad::stats {

constexpr uint64_t kFewestToVerify = 10'000;

// What is being verified.
class Subject {
 public:
  virtual ~Subject() = default;
  virtual absl::Status Fill(const Spec& spec, void* out) = 0;
  virtual absl::StatusOr<Moments> MomentsOf(const Spec& spec) = 0;
  // With the counts below and above the edges at either end.
  virtual absl::StatusOr<std::vector<uint64_t>> Counts(
      const Spec& spec, const std::vector<double>& edges) = 0;
};

// The reference experiment's four, and then a sweep from 0.001 to 1e12.
std::span<const double> DefaultShapes();

// One request for each shape, with random bits of its own. Those of the
// reference experiment have rate 1 and the others rate 3. They ask for logs
// where values would underflow.
std::vector<Spec> MakeSweep(std::span<const double> shapes, uint64_t count,
                            uint64_t seed);

// Correct devices give the same figures, so more of them add no false alarms.
class ShapeTest {
 public:
  // It is one of `shapes` tests that share the false-alarm rate.
  ShapeTest(const Spec& spec, size_t shapes);

  absl::StatusOr<std::vector<Check>> Run(Subject& subject);

 private:
  // The first values of the request, and of its next seed and next stream.
  using Sequences = std::vector<std::vector<double>>;

  std::vector<Spec> SequenceSpecs() const;
  absl::StatusOr<Check> CompareBytes(Subject& subject, const Sequences& found);
  std::vector<Check> CheckSequences(const Sequences& sequences) const;

  const Spec spec_;
  const size_t shapes_;
  const CountChecks count_checks_;
  Sequences of_cpu_;
  std::vector<Check> checks_of_cpu_;
};

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_VERIFY_H_
