#include "stats/checks/score_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "boost/math/special_functions/erf.hpp"

namespace gammad::stats {
namespace {

// Each bin's mean of the Hermite polynomial of order 1 to 4: z, z^2 - 1, z^3 -
// 3z, or z^4 - 6z^2 + 3. Times the normal density, each is minus the derivative
// of the one before it, so its integral needs only the bin's edges.
std::vector<double> ScoresOf(std::span<const Bin> bins, int order) {
  std::vector<double> scores;
  double below = 0;
  double at_left = 0;
  for (const Bin& bin : bins) {
    below += bin.share;
    double at_right = 0;
    if (&bin != &bins.back()) {
      const double z = -std::numbers::sqrt2 * boost::math::erfc_inv(2 * below);
      const std::array before = {1.0, z, z * z - 1, z * (z * z - 3)};
      at_right = before.at(order - 1) * std::exp(-z * z / 2) /
                 std::sqrt(2 * std::numbers::pi);
    }
    scores.push_back((at_left - at_right) / bin.share);
    at_left = at_right;
  }
  return scores;
}

// The scores' distribution, with each weighted by exp(tilt * score).
struct Tilted {
  Tilted(std::span<const Bin> bins, std::span<const double> scores,
         double tilt) {
    double excess = 0;
    for (size_t i = 0; i < bins.size(); ++i) {
      const double extra = bins[i].share * std::expm1(tilt * scores[i]);
      excess += extra;
      mean += (bins[i].share + extra) * scores[i];
      variance += (bins[i].share + extra) * scores[i] * scores[i];
    }
    log_weight = std::log1p(excess);
    mean /= 1 + excess;
    variance = variance / (1 + excess) - mean * mean;
  }

  double log_weight;
  double mean = 0;
  double variance = 0;
};

// The two-sided p-value of this mean of `count` scores. The scores are far from
// normal, so it is the saddlepoint approximation, which holds in the far tail.
double MeanScoreTail(std::span<const Bin> bins, std::span<const double> scores,
                     double mean, double count) {
  if (mean == 0) return 1;
  const auto [least, most] = std::ranges::minmax(scores);
  double near = 0;
  double far = std::copysign(100 / std::max(-least, most), mean);
  for (int i = 0; i < 60; ++i) {
    const double tilt = (near + far) / 2;
    (Tilted(bins, scores, tilt).mean / mean < 1 ? near : far) = tilt;
  }
  const Tilted at(bins, scores, near);
  const double exponent = count * (near * mean - at.log_weight);
  if (!(exponent > 0)) return 1;
  const double chernoff = std::min(1.0, 2 * std::exp(-exponent));
  if (!(at.variance > 0)) return chernoff;
  const double correction =
      std::sqrt(2 * exponent / (count * at.variance)) / std::abs(near);
  return std::min(chernoff,
                  std::erfc(std::sqrt(exponent)) * std::max(1.0, correction));
}

Check CheckMeanScore(const char* name, std::span<const Bin> bins, int order) {
  if (std::ssize(bins) <= order) return {name};
  const std::vector<double> scores = ScoresOf(bins, order);
  double count = 0;
  double sum = 0;
  double slack = 0;
  for (size_t i = 0; i < bins.size(); ++i) {
    count += static_cast<double>(bins[i].count);
    sum += static_cast<double>(bins[i].count) * scores[i];
    if (i != 0)
      slack += bins[i - 1].slack * std::abs(scores[i] - scores[i - 1]);
  }
  const double mean = sum / count;
  const double excess =
      std::copysign(std::max(std::abs(mean) - slack, 0.0), mean);
  const std::string errors = absl::StrFormat(
      "%+.1f", mean / std::sqrt(Tilted(bins, scores, 0).variance / count));
  return {name, MeanScoreTail(bins, scores, excess, count), errors,
          absl::StrFormat("%+.2g in the normal scores, where 0 is expected: %s "
                          "standard errors",
                          mean, errors)};
}

}  // namespace

std::vector<Check> CheckScores(std::span<const Bin> bins) {
  return {CheckMeanScore("mean", bins, 1), CheckMeanScore("variance", bins, 2),
          CheckMeanScore("skewness", bins, 3),
          CheckMeanScore("kurtosis", bins, 4)};
}

}  // namespace gammad::stats
