// The exact distribution of the values that a work with a summary delivers:
// with its logarithm, and the rounding to its dtype.
#ifndef GAMMAD_KERNELS_EXACT_EXACT_H_
#define GAMMAD_KERNELS_EXACT_EXACT_H_

#include <functional>

#include "kernels/work/work.h"

namespace gammad {

constexpr int kDefaultBins = 32;

inline bool HasCounts(const Work& work) {
  return InfoOf(work.distribution).has_counts();
}
inline bool MayBeNegative(const Work& work) {
  return work.log || InfoOf(work.distribution).kind == Kind::kReal;
}

// A work with the same exact distribution, whose row is short. Each tail of a
// wide row would add all of it up again.
Work Marginal(const Work& work);

// It is asked at each edge. Once it says false, the result is empty.
using GoOn = std::function<bool()>;

// The probabilities of a value below increasing edges, in each bin, and at or
// above the last edge. Both tails keep their relative accuracy.
std::vector<double> ExpectedShares(const Work& work,
                                   std::span<const double> edges,
                                   const GoOn& go_on = nullptr);

// The least value of the dtype at or above the point that has this share of the
// exact distribution in that tail.
double TailEdge(const Work& work, Tail tail, double share);

// The edges of 1 to 4,096 bins that are as equally likely as the dtype allows,
// and hold every finite value but the largest f64. Where it cannot tell edges
// apart, as when many values round to zero, there are fewer bins.
std::vector<double> EqualProbabilityEdges(const Work& work, int bins,
                                          const GoOn& go_on = nullptr);

}  // namespace gammad

#endif  // GAMMAD_KERNELS_EXACT_EXACT_H_
