// The samples against the exact distribution. Each check fails a right sampler
// once in a million runs, and is seen to fail a slightly wrong one.
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "boost/math/special_functions/erf.hpp"
#include "boost/math/special_functions/gamma.hpp"
#include "gtest/gtest.h"
#include "tests/support/scalar_sampler.h"
#include "tests/support/testing.h"

namespace gammad {
namespace {

constexpr double kFalseAlarm = 1e-6;
constexpr uint64_t kCount = 10'000'000;

// Bins of equal probability, with the two outer ones split into far tails.
std::vector<double> Probabilities() {
  std::vector<double> p = {3e-6, 2e-5, 1e-4, 1e-3};
  for (int i = 1; i < 128; ++i) p.push_back(i / 128.0);
  p.insert(p.end(), {1 - 1e-3, 1 - 1e-4, 1 - 2e-5, 1 - 3e-6});
  return p;
}

template <typename Quantile>
double ChiSquaredP(const std::vector<double>& values, Quantile quantile) {
  std::vector<double> p = Probabilities();
  std::vector<double> edges(p.size());
  std::ranges::transform(p, edges.begin(), quantile);
  std::vector<double> counts(edges.size() + 1);
  for (const double x : values)
    ++counts[std::ranges::upper_bound(edges, x) - edges.begin()];
  p.push_back(1);
  double statistic = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const double expected =
        (p[i] - (i == 0 ? 0 : p[i - 1])) * static_cast<double>(values.size());
    statistic += (counts[i] - expected) * (counts[i] - expected) / expected;
  }
  return boost::math::gamma_q(static_cast<double>(edges.size()) / 2,
                              statistic / 2);
}

double GammaP(const std::vector<double>& values, double shape) {
  return ChiSquaredP(
      values, [shape](double p) { return boost::math::gamma_p_inv(shape, p); });
}

double NormalP(const std::vector<double>& values) {
  return ChiSquaredP(values, [](double p) {
    return M_SQRT2 * boost::math::erf_inv(2 * p - 1);
  });
}

TEST(Distribution, IsGammaAtEveryShape) {
  uint64_t seed = 0;
  for (const double shape :
       {0.05, 0.5, 0.999, 1.0, 1.1644, 2.3335, 10.076, 300.0, 1e5}) {
    EXPECT_GT(
        GammaP(CpuValues({.shape = shape, .seed = ++seed, .count = kCount}),
               shape),
        kFalseAlarm)
        << shape;
  }
}

TEST(Distribution, CheckRejectsAShapeThatIsOnePercentOff) {
  EXPECT_LT(GammaP(CpuValues({.shape = 1.01, .count = kCount}), 1),
            kFalseAlarm);
}

std::vector<double> Normals(bool settle_edges) {
  std::mt19937_64 random(1);
  std::vector<double> values;
  while (values.size() < 3 * kCount) {
    const uint64_t word = random();
    scalar::Normal normal = scalar::ProposeNormal(kLayers, word);
    if (!normal.accepted && settle_edges) {
      normal = scalar::SettleEdge(word, normal.x, {random(), random()});
    }
    if (normal.accepted) values.push_back(normal.x);
  }
  return values;
}

TEST(NormalSource, IsNormal) { EXPECT_GT(NormalP(Normals(true)), kFalseAlarm); }

TEST(NormalSource, CheckRejectsAZigguratWithoutWedgesAndTail) {
  EXPECT_LT(NormalP(Normals(false)), kFalseAlarm);
}

// A tail point is one draw in 18,000, so it gets a sample of its own.
double TailP(bool test_points) {
  const double start = scalar::CoreWidth(kLayers[0]);
  std::mt19937_64 random(2);
  std::vector<double> values;
  while (values.size() < kCount) {
    const scalar::Normal normal =
        scalar::SettleEdge(0, start, {random(), random()});
    if (normal.accepted || !test_points) values.push_back(normal.x);
  }
  return ChiSquaredP(values, [start](double p) {
    return M_SQRT2 *
           boost::math::erfc_inv((1 - p) * std::erfc(start / M_SQRT2));
  });
}

TEST(NormalSource, TailIsNormal) { EXPECT_GT(TailP(true), kFalseAlarm); }

TEST(NormalSource, CheckRejectsTheTailsEnvelope) {
  EXPECT_LT(TailP(false), kFalseAlarm);
}

}  // namespace
}  // namespace gammad
