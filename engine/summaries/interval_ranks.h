#ifndef GAMMAD_ENGINE_SUMMARIES_INTERVAL_RANKS_H_
#define GAMMAD_ENGINE_SUMMARIES_INTERVAL_RANKS_H_

#include <cstdint>
#include <utility>

namespace gammad {

// The ranks of the samples that hold the true quantile between them at least
// 95% of the time, whatever the distribution. Rank 0 stands for minus infinity,
// and count + 1 for infinity. docs/tails.md specifies them.
std::pair<uint64_t, uint64_t> IntervalRanks(uint64_t count, double p);

}  // namespace gammad

#endif  // GAMMAD_ENGINE_SUMMARIES_INTERVAL_RANKS_H_
