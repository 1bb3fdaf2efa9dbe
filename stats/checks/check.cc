#include "stats/checks/check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "boost/math/special_functions/beta.hpp"
#include "boost/math/special_functions/gamma.hpp"
#include "kernels/exact/exact.h"
#include "kernels/exact/number_format.h"

namespace gammad::stats {

void Judge(std::span<Check> checks, size_t total) {
  for (Check& check : checks)
    check.passed = check.p_value >= kFalseAlarmRate / total;
}

double AtLeast(uint64_t hits, uint64_t trials, double chance) {
  if (hits == 0 || chance >= 1) return 1;
  if (hits > trials || chance <= 0) return 0;
  return boost::math::ibeta(static_cast<double>(hits),
                            static_cast<double>(trials - hits + 1), chance);
}

double AtMost(uint64_t hits, uint64_t trials, double chance) {
  if (hits >= trials || chance <= 0) return 1;
  if (chance >= 1) return 0;
  return boost::math::ibetac(static_cast<double>(hits + 1),
                             static_cast<double>(trials - hits), chance);
}

double SumTail(double errors, double skewness) {
  const double distance = std::abs(errors);
  const double normal = std::erfc(distance / std::numbers::sqrt2);
  if (!(errors * skewness > 0) || std::abs(skewness) < 0.005) return normal;
  // That of the gamma distribution with the same first three moments.
  const double root = 2 / std::min(std::abs(skewness), 1e100);
  const double x = root * (root + distance);
  if (x > 2 * root * root + 1000) return normal;
  return std::clamp(2 * boost::math::gamma_q(root * root, x), normal, 1.0);
}

double WorkingStep(Dtype dtype) {
  return SizeOf(dtype) == 8 ? 0x1p-53 : 0x1p-24;
}

double UniformStep(const Work& work) {
  return IsUniform(work) ? static_cast<double>(FormatOf(work.dtype).Spacing(1))
                         : WorkingStep(work.dtype);
}

double GridOf(const Work& work) {
  if (!IsUniform(work)) return 0;
  return UniformStep(work) * work.operands[1].scalar -
         UniformStep(work) * work.operands[0].scalar;
}

double ShareBetween(const Work& work, double from, double to) {
  return ExpectedShares(work, std::array{from, to})[1];
}

std::string Percent(double share) {
  return absl::StrFormat("%.3g%%", 100 * share);
}

std::string Percent(uint64_t part, uint64_t whole) {
  return Percent(static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace gammad::stats
