// Exact quantiles, with their shortfalls and intervals, as a series of tallies.
// A pilot of the first few samples tells the first full pass where to look.
#ifndef GAMMAD_ENGINE_SUMMARIES_QUANTILES_H_
#define GAMMAD_ENGINE_SUMMARIES_QUANTILES_H_

#include <memory>
#include <optional>
#include <vector>

#include "engine/summaries/accumulators.h"
#include "engine/summaries/order_search.h"

namespace gammad {

// For one thread at a time.
class QuantileSearch {
 public:
  static absl::StatusOr<QuantileSearch> Start(
      const Work& work, std::vector<double> probabilities);

  // The next pass, or null after the last. The one before must have been given
  // all of its samples.
  absl::StatusOr<std::shared_ptr<TallyAccumulator>> Next();

  // As many of the work's samples as stand for the whole search so far, when
  // the pass has done these.
  uint64_t Progress(uint64_t done) const;

  const QuantilesResult& result() const { return result_; }

 private:
  QuantileSearch(Work work, std::vector<double> probabilities);

  void StartPilot();
  absl::Status TakePilot();
  absl::Status TakePass();

  Work work_;
  QuantilesResult result_;
  // Three for each probability: its own, and those of its interval's ends.
  std::vector<OrderSearch::Wanted> wanted_;
  uint64_t pilot_ = 0;  // Its samples, while it runs.
  int pilot_passes_ = 0;
  std::optional<OrderSearch> search_;
  std::shared_ptr<TallyAccumulator> pass_;
};

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SUMMARIES_QUANTILES_H_
