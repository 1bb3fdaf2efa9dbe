// The exact distribution of the values that a valid spec delivers: with its
// scale, its logarithm, and the rounding to its dtype.

#ifndef GAMMAD_CLIENT_DISTRIBUTION_H_
#define GAMMAD_CLIENT_DISTRIBUTION_H_

#include <span>
#include <vector>

#include "kernels/spec.h"

namespace gammad {

constexpr int kDefaultBins = 32;

// The probabilities of a value below increasing edges, in each bin, and at or
// above the last edge. Both tails keep their relative accuracy.
std::vector<double> ExpectedShares(const Spec& spec,
                                   std::span<const double> edges);

enum class Tail { kLower, kUpper };

// The least value of the dtype at or above the point that has this share of the
// exact distribution in that tail.
double TailEdge(const Spec& spec, Tail tail, double share);

// The edges of 1 to 4,096 bins that are as equally likely as the dtype allows,
// and hold every finite value but the largest f64. Where it cannot tell edges
// apart, as when many values round to zero, there are fewer bins.
std::vector<double> EqualProbabilityEdges(const Spec& spec, int bins);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_DISTRIBUTION_H_
