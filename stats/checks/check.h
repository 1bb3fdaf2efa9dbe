// One test of a sample, and the probabilities that the tests share.

#ifndef GAMMAD_STATS_CHECKS_CHECK_H_
#define GAMMAD_STATS_CHECKS_CHECK_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/text.h"
#include "kernels/work/kernel_job.h"
#include "kernels/work/work.h"

namespace gammad::stats {

// The chance that a whole audit or verification rejects a correct sampler. Its
// checks get equal parts of it.
constexpr double kFalseAlarmRate = 1e-5;

struct Check {
  std::string name;
  // At least the chance that a correct sampler gives a result this far out. It
  // is 1 where the sample cannot tell.
  double p_value = 1;
  std::string figure = "-";  // For a narrow column.
  std::string detail = "does not apply to this sample";
  bool passed = true;
};

// Sets `passed`, for `total` checks in all.
void Judge(std::span<Check> checks, size_t total);

// The chance of at least, and of at most, so many hits.
double AtLeast(uint64_t hits, uint64_t trials, double chance);
double AtMost(uint64_t hits, uint64_t trials, double chance);

// The two-sided p-value of a sum that is so many standard errors out, and has
// this skewness. The normal tail alone is too thin on the skewed side.
double SumTail(double errors, double skewness);

// A sound sampler works in f64, or in f32 for anything narrower. Its uniforms
// then come in these steps, and its results may be off by 8 of them, relative.
double WorkingStep(Dtype dtype);
inline double WorkingError(Dtype dtype) { return 8 * WorkingStep(dtype); }

inline bool IsUniform(const Work& work) {
  return std::string_view(InfoOf(work.distribution).name) == "uniform";
}

// The steps of the uniform numbers that a sound sampler makes this work from. A
// uniform itself is often one such number with no more bits than its dtype has
// between 1 and 2.
double UniformStep(const Work& work);

// The distance between the values that those steps give a uniform, or else 0.
double GridOf(const Work& work);

// The same samples, before they are rounded to a narrower dtype.
inline Work Unrounded(Work work) {
  work.dtype = Dtype::kF64;
  return work;
}

// The exact share of the samples from one value up to another.
double ShareBetween(const Work& work, double from, double to);

// As in 47.5%.
std::string Percent(double share);
std::string Percent(uint64_t part, uint64_t whole);

}  // namespace gammad::stats

#endif  // GAMMAD_STATS_CHECKS_CHECK_H_
