// What calls give back.
#ifndef GAMMAD_INCLUDE_GAMMAD_RESULTS_H_
#define GAMMAD_INCLUDE_GAMMAD_RESULTS_H_

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gammad/types.h"

namespace gammad {

// Hears how many samples are done, a few times a second. False cancels the
// call.
using Progress = std::function<bool(uint64_t done)>;

// Among the devices that served a request, the caller's own CPU.
inline constexpr const char* kThisProcess = "process";

// Which samples a result is of, with the seed that was drawn if none was given.
struct Spec {
  uint64_t seed = 0;
  uint64_t stream = 0;
  uint64_t offset = 0;
  uint64_t count = 0;
  Dtype dtype = Dtype::kF64;
  bool log = false;
};

// The moments of the delivered values. An undefined one is empty.
struct Moments {
  uint64_t count = 0;
  uint64_t zeros = 0;
  uint64_t infinities = 0;
  std::optional<double> mean;
  std::optional<double> variance;  // With the divisor count - 1.
  std::optional<double> skewness;
  std::optional<double> excess_kurtosis;
  std::optional<double> min;
  std::optional<double> max;
  // Of the mean: the square root of variance / count.
  std::optional<double> standard_error;
};

Moments MomentsOf(const MomentSums& summary);

// Moments are merged in a binary tree over the index, whose shape depends on
// the indices alone. These are the samples from `offset` on, in blocks that are
// a power of two in number, and aligned to it.
struct Subtree {
  uint64_t offset;
  MomentSums sums;
};

// The mergeable state of a range: its largest subtrees, in order. There are at
// most two for each level of the tree.
class MomentsState {
 public:
  // Extends the range, which must end where the subtree begins, between blocks.
  absl::Status Append(const Subtree& subtree);
  absl::Status Append(const MomentsState& next);

  const std::vector<Subtree>& subtrees() const { return subtrees_; }

  // The sums of the whole range, with count 0 if it is empty.
  MomentSums Root() const;

 private:
  std::vector<Subtree> subtrees_;
};

struct MomentsResult {
  Spec spec;
  gammad::Moments moments;
  MomentsState state;  // Merges with that of a neighbouring range.
  std::set<std::string> devices;
};

struct HistogramResult {
  Spec spec;
  std::vector<double> edges;
  std::vector<uint64_t>
      counts;  // Bin i is from edges[i], and below edges[i + 1].
  uint64_t below = 0;
  uint64_t above = 0;  // At or above the last edge.
  std::set<std::string> devices;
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
  int passes = 0;  // How many times all of the samples were made.
  std::set<std::string> devices = {};
  // Two samples that hold the true quantile between them at least 95% of the
  // time, whatever the distribution. With too few samples an end is infinite.
  std::vector<std::array<double, 2>> intervals = {};
};

}  // namespace gammad

#endif  // GAMMAD_INCLUDE_GAMMAD_RESULTS_H_
