#include <cmath>

#include "gammad/results.h"
#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/work/kernel_job.h"

namespace gammad {
namespace {
// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/summary-inl.h"
// clang-format on
}  // namespace

Moments MomentsOf(const MomentSums& summary) {
  const cpu::DefaultFloatMode mode;
  Moments moments;
  moments.count = summary.count;
  moments.zeros = summary.zeros;
  moments.infinities = summary.infinities;
  if (summary.count == 0) return moments;
  moments.min = summary.min;
  moments.max = summary.max;
  if (summary.infinities != 0) return moments;

  const auto unit = static_cast<int>(UnitExponent(summary.min, summary.max));
  moments.mean = std::ldexp(summary.mean_high, unit);
  if (summary.count == 1) return moments;
  const double m2 = summary.m2;
  moments.variance =
      std::ldexp(m2 / static_cast<double>(summary.count - 1), 2 * unit);
  const auto count = static_cast<double>(summary.count);
  moments.standard_error = std::ldexp(
      std::sqrt(m2 / static_cast<double>(summary.count - 1) / count), unit);
  if (m2 > 0) {
    moments.skewness = std::sqrt(count) * summary.m3 / (m2 * std::sqrt(m2));
    moments.excess_kurtosis = count * summary.m4 / (m2 * m2) - 3;
  }
  return moments;
}

}  // namespace gammad
