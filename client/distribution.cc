#include "client/distribution.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "client/exact.h"
#include "client/exact_tails.h"
#include "client/number_format.h"
#include "kernels/gamma_spec.h"

namespace gammad {
namespace {

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

constexpr double kLargest = std::numeric_limits<double>::max();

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

double LeastOf(const Work& work) { return MayBeNegative(work) ? -kLargest : 0; }

// The least value that can be delivered, from x on.
double Deliverable(const Work& work, double x) {
  return static_cast<double>(
      FormatOf(work.dtype).Ceil(HasCounts(work) ? std::ceil(x) : x));
}

// Halfway between two f64s in their order, so that any search ends in 64 steps.
double Between(double low, double high) {
  const auto flip = [](int64_t bits) {
    return bits < 0 ? std::numeric_limits<int64_t>::min() - bits : bits;
  };
  return std::bit_cast<double>(flip(std::midpoint(
      flip(std::bit_cast<int64_t>(low)), flip(std::bit_cast<int64_t>(high)))));
}

// A value in [low, high] with this share of the exact samples below it.
double Quantile(const Work& work, Real share, double low, double high) {
  while (true) {
    const double middle = Between(low, high);
    if (middle == low) return high;
    const Real below = TailsAt(work, middle).below;
    // Gamma's edges are released. The others' tails can be slow.
    if (std::abs(below - share) <
        (work.distribution == kGamma ? 1e-10L : 1e-6L))
      return middle;
    (below < share ? low : high) = middle;
  }
}

}  // namespace

std::vector<double> ExpectedShares(const Work& work,
                                   std::span<const double> edges) {
  std::vector<double> shares;
  Tails left = {0, 1};
  for (size_t i = 0; i <= edges.size(); ++i) {
    const Tails right = i < edges.size()
                            ? TailsAt(work, Threshold(work, edges[i]))
                            : Tails{1, 0};
    shares.push_back(std::max(
        0.0,
        static_cast<double>(left.below < 0.5L ? right.below - left.below
                                              : left.above - right.above)));
    left = right;
  }
  return shares;
}

double TailEdge(const Work& work, Tail tail, double share) {
  double low = LeastOf(work);
  double high = kLargest;
  for (double middle = 0; (middle = Between(low, high)) != low;) {
    const Tails tails = TailsAt(work, middle);
    const bool before =
        tail == Tail::kLower ? tails.below < share : tails.above > share;
    (before ? low : high) = middle;
  }
  return Deliverable(work, high);
}

std::vector<double> EqualProbabilityEdges(const Work& work, int bins) {
  const size_t count = std::clamp<int>(bins, 1, kMaxBins);
  std::vector<double> edges(count + 1, kLargest);
  edges.front() = LeastOf(work);
  // Each search lies between two earlier results.
  for (size_t step = std::bit_floor(count); step != 0; step /= 2) {
    for (size_t i = step; i < count; i += 2 * step) {
      edges[i] = Quantile(work, static_cast<Real>(i) / count, edges[i - step],
                          edges[std::min(i + step, count)]);
    }
  }
  for (size_t i = 1; i < count; ++i) edges[i] = Deliverable(work, edges[i]);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

std::vector<double> ExpectedShares(const Spec& spec,
                                   std::span<const double> edges) {
  return ExpectedShares(ToWork(spec), edges);
}

double TailEdge(const Spec& spec, Tail tail, double share) {
  return TailEdge(ToWork(spec), tail, share);
}

std::vector<double> EqualProbabilityEdges(const Spec& spec, int bins) {
  return EqualProbabilityEdges(ToWork(spec), bins);
}

}  // namespace gammad
