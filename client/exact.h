// What distribution.h offers for gamma, for any work that has a summary.
// Internal to the library.
#ifndef GAMMAD_CLIENT_EXACT_H_
#define GAMMAD_CLIENT_EXACT_H_

#include "client/distribution.h"
#include "kernels/work.h"

namespace gammad {

inline bool HasCounts(const Work& work) {
  return InfoOf(work.distribution).kind == Kind::kCounts;
}
inline bool MayBeNegative(const Work& work) {
  return work.log || InfoOf(work.distribution).kind == Kind::kReal;
}

std::vector<double> ExpectedShares(const Work& work,
                                   std::span<const double> edges);
double TailEdge(const Work& work, Tail tail, double share);
std::vector<double> EqualProbabilityEdges(const Work& work, int bins);

}  // namespace gammad

#endif  // GAMMAD_CLIENT_EXACT_H_
