#include "kernels/exact/exact.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/exact/edge_search.h"
#include "kernels/exact/number_format.h"
#include "kernels/exact/tails.h"
#include "kernels/work/work.h"

namespace gammad {
namespace {

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

// Exact samples below this are delivered below the edge.
Real Threshold(Dtype dtype, double edge) {
  if (edge == -kInfinity) return -kInfinity;
  const Format format = FormatOf(dtype);
  const Real value = format.Ceil(edge);
  const Real midpoint = format.MidpointBelow(value);
  if (SizeOf(dtype) > 2) return midpoint;
  // These round twice: the f32 at the midpoint goes to the even side.
  const Format f32 = FormatOf(Dtype::kF32);
  const bool even = std::fmod(value / format.GapBelow(value), 2) == 0;
  return f32.MidpointBelow(
      even ? midpoint : f32.Ceil(std::nextafter(midpoint, kInfinity)));
}

// The same for the work's samples. A count can lie on a midpoint.
Real Threshold(const Work& work, double edge) {
  const Real threshold = Threshold(work.dtype, edge);
  if (!HasCounts(work) || threshold != std::floor(threshold)) return threshold;
  const Real value = FormatOf(work.dtype).Ceil(edge);
  const bool rounds_up =
      std::fmod(value / FormatOf(work.dtype).GapBelow(value), 2) == 0;
  return rounds_up || SizeOf(work.dtype) == 2 ? threshold : threshold + 1;
}

// A value in [low, high] with this share of the exact samples below it. Gamma's
// default edges are these very numbers, which programs may have stored.
double GammaEdge(const Work& work, Real share, double low, double high) {
  while (true) {
    const double middle = Between(low, high);
    if (middle == low) return high;
    const Real below = TailsAt(work, middle).below;
    if (std::abs(below - share) < 1e-10L) return middle;
    (below < share ? low : high) = middle;
  }
}

}  // namespace

std::vector<double> ExpectedShares(const Work& work,
                                   std::span<const double> edges,
                                   const GoOn& go_on) {
  const Work marginal = Marginal(work);
  std::vector<double> shares;
  Tails left = {0, 1};
  for (size_t i = 0; i <= edges.size(); ++i) {
    if (go_on && !go_on()) return {};
    const Tails right = i < edges.size()
                            ? TailsAt(marginal, Threshold(work, edges[i]))
                            : Tails{1, 0};
    shares.push_back(
        std::max(0.0, static_cast<double>(ShareBetween(left, right))));
    left = right;
  }
  return shares;
}

std::vector<double> EqualProbabilityEdges(const Work& work, int bins,
                                          const GoOn& go_on) {
  const size_t count = std::clamp<int>(bins, 1, kMaxBins);
  std::vector<double> edges(count + 1, kLargestF64);
  edges.front() = LeastOf(work);
  EdgeSearch search(work);
  // Each search lies between two earlier results.
  for (size_t step = std::bit_floor(count); step != 0; step /= 2) {
    for (size_t i = step; i < count; i += 2 * step) {
      if (go_on && !go_on()) return {};
      const Real share = static_cast<Real>(i) / count;
      edges[i] =
          work.distribution == kGamma
              ? GammaEdge(work, share, edges[i - step],
                          edges[std::min(i + step, count)])
              : search.Find(Tail::kLower, static_cast<double>(share), 1e-6);
    }
  }
  for (size_t i = 1; i < count; ++i) edges[i] = Deliverable(work, edges[i]);
  // Where the tails are flat, their last digits may put edges out of order.
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

double TailEdge(const Work& work, Tail tail, double share) {
  double low = LeastOf(work);
  double high = kLargestF64;
  for (double middle = 0; (middle = Between(low, high)) != low;) {
    const Tails tails = TailsAt(work, middle);
    const bool before =
        tail == Tail::kLower ? tails.below < share : tails.above > share;
    (before ? low : high) = middle;
  }
  return Deliverable(work, high);
}

}  // namespace gammad
