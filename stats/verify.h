// The acceptance test of a device, one set of parameters at a time.

#ifndef GAMMAD_STATS_VERIFY_H_
#define GAMMAD_STATS_VERIFY_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "gammad/results.h"
#include "kernels/work/work.h"
#include "stats/checks/check.h"
#include "stats/checks/count_checks.h"

namespace gammad::stats {

constexpr uint64_t kFewestToVerify = 10'000;

// What is being verified.
class Subject {
 public:
  virtual ~Subject() = default;
  virtual absl::Status Fill(const Work& work, void* out) = 0;
  virtual absl::StatusOr<Moments> MomentsOf(const Work& work) = 0;
  // With the counts below and above the edges at either end.
  virtual absl::StatusOr<std::vector<uint64_t>> Counts(
      const Work& work, const std::vector<double>& edges) = 0;
};

// The reference experiment's four, and then a sweep from 0.001 to 1e12.
std::span<const double> DefaultShapes();

// One request for each shape, with random bits of its own. Those of the
// reference experiment have rate 1 and the others rate 3. They ask for logs
// where values would underflow.
std::vector<Work> MakeSweep(std::span<const double> shapes, uint64_t count,
                            uint64_t seed);

// Four cases of another distribution: its two examples from the table, and the
// first with parameters 100 times smaller and 1,000 times larger. Their streams
// start at `stream`.
std::vector<Work> MakeFamilySweep(DistributionNumber distribution,
                                  uint64_t count, uint64_t seed,
                                  uint64_t stream);

// Correct devices give the same figures, so more of them add no false alarms.
class CaseTest {
 public:
  // It is one of `cases` tests that share the false-alarm rate.
  CaseTest(const Work& work, size_t cases);

  absl::StatusOr<std::vector<Check>> Run(Subject& subject);

 private:
  // The first values of the request, and of its next seed and next stream.
  using Sequences = std::vector<std::vector<double>>;

  std::vector<Work> SequenceWorks() const;
  absl::StatusOr<Check> CompareBytes(Subject& subject, const Sequences& found);
  std::vector<Check> CheckSequences(const Sequences& sequences) const;

  const Work work_;
  const size_t cases_;
  const CountChecks count_checks_;
  Sequences of_cpu_;
  std::vector<Check> checks_of_cpu_;
};

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_VERIFY_H_
