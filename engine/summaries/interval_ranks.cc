#include "engine/summaries/interval_ranks.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

namespace gammad {
namespace {

// The greatest rank r for which a binomial count is below r at most 2.5% of the
// time. It uses no libm, whose bits differ between machines.
uint64_t LowerRank(uint64_t count, double p, double q) {
  if (p == 0 || q == 0) return q == 0 ? count : 0;
  const auto n = static_cast<double>(count);
  const double spread = std::sqrt(n * p * q);
  // Cornish and Fisher's expansion is off by less than 1 / spread.
  constexpr double kZ = 1.959963984540054;
  if (spread > 1000)
    return static_cast<uint64_t>(
        n * p - kZ * spread + (q - p) * (kZ * kZ - 1) / 6 + 0.5 - 1 / spread);
  // The probabilities around the mode, as multiples of its own.
  uint64_t first = count - std::min(count, static_cast<uint64_t>(n * q));
  if (p < q) first = static_cast<uint64_t>(n * p);
  const auto ratio = [&](uint64_t k) {
    return static_cast<double>(count - k) * p /
           (static_cast<double>(k + 1) * q);
  };
  std::deque<double> terms = {1};
  for (uint64_t k = first; k < count && terms.back() > 1e-18; ++k)
    terms.push_back(terms.back() * ratio(k));
  while (first != 0 && terms.front() > 1e-18)
    terms.push_front(terms.front() / ratio(--first));
  double left = 0.025 * std::accumulate(terms.begin(), terms.end(), 0.0);
  for (const double term : terms) {
    left -= term;
    if (left < 0) break;
    ++first;
  }
  return first;
}

}  // namespace

std::pair<uint64_t, uint64_t> IntervalRanks(uint64_t count, double p) {
  return {LowerRank(count, p, 1 - p), count + 1 - LowerRank(count, 1 - p, p)};
}

}  // namespace gammad
