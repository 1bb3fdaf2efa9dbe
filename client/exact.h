// What distribution.h offers for gamma, for any work that has a summary.
// Internal to the library.
#ifndef GAMMAD_CLIENT_EXACT_H_
#define GAMMAD_CLIENT_EXACT_H_

#include <functional>

#include "client/distribution.h"
#include "kernels/work.h"

namespace gammad {

inline bool HasCounts(const Work& work) {
  return InfoOf(work.distribution).kind == Kind::kCounts;
}
inline bool MayBeNegative(const Work& work) {
  return work.log || InfoOf(work.distribution).kind == Kind::kReal;
}

// A work with the same exact distribution, whose row is short. Each tail of a
// wide row would add all of it up again.
Work Marginal(const Work& work);

// It is asked at each edge. Once it says false, the result is empty.
using GoOn = std::function<bool()>;

std::vector<double> ExpectedShares(const Work& work,
                                   std::span<const double> edges,
                                   const GoOn& go_on = nullptr);
std::vector<double> EqualProbabilityEdges(const Work& work, int bins,
                                          const GoOn& go_on = nullptr);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_EXACT_H_
