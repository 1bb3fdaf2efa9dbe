// Every distribution's name, number and parameters. Validation, its messages,
// gammactl's flags, the wire and the manual's table all follow from this table,
// and cmake/Distributions.cmake builds the kernels of each of its rows.
#ifndef GAMMAD_KERNELS_DISTRIBUTIONS_TABLE_H_
#define GAMMAD_KERNELS_DISTRIBUTIONS_TABLE_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "kernels/work/kernel_job.h"

namespace gammad {

// The values that a parameter may have, both ends included.
struct Interval {
  bool Has(double x) const {
    return x >= lowest && x <= highest && (!whole || x == std::floor(x));
  }

  double lowest;
  double highest;
  const char* text;  // Completes "it must be ...".
  // A test of an array's ends leaves this to the distribution's Allows.
  bool whole = false;
};

inline constexpr double kLargestF64 = std::numeric_limits<double>::max();
inline constexpr Interval kAboveZero = {
    std::numeric_limits<double>::denorm_min(), kLargestF64,
    "finite and above 0"};

inline constexpr double kInfiniteF64 = std::numeric_limits<double>::infinity();
inline constexpr Interval kFromZero = {0, kLargestF64, "finite and at least 0"};
inline constexpr Interval kFinite = {-kLargestF64, kLargestF64, "finite"};
inline constexpr Interval kChance = {kAboveZero.lowest, 1,
                                     "above 0 and at most 1"};
inline constexpr Interval kPositive = {kAboveZero.lowest, kInfiniteF64,
                                       "above 0"};
inline constexpr Interval kAnyNumber = {-kInfiniteF64, kInfiniteF64,
                                        "a number"};
inline constexpr Interval kBelowInfinity = {-kInfiniteF64, kLargestF64,
                                            "below infinity"};
inline constexpr Interval kFlag = {0, 1, "0 or 1"};
inline constexpr Interval kProbability = {0, 1, "from 0 to 1"};
inline constexpr Interval kTrials = {
    0, 0x1p62, "a whole number from 0 to 2^62 that an f64 holds", true};
// An f64 then holds what each component leaves to the rest.
inline constexpr Interval kTrialsOfARow = {
    0, 0x1p53, "a whole number from 0 to 2^53", true};

// A second name for a positive parameter, under which a caller gives 1 / value.
struct Reciprocal {
  const char* name = nullptr;
  const char* meaning = nullptr;
};

// Two ordinary values, for the long launches of a device's self-test. Between
// them they should take each of the kernel's main paths.
using Examples = std::array<double, 2>;

struct Parameter {
  const char* name = nullptr;
  const char* meaning = nullptr;
  Interval range = {};
  bool zero_in_arrays = false;  // An element of an array may be 0 too.
  bool required = true;
  double otherwise = 0;  // Its value if it is not required, and not given.
  Reciprocal reciprocal = {};
  Examples examples = {};
};

// What a row of the table gives.
enum class Kind {
  kReal,
  kPositive,  // Its samples have logarithms.
  kCounts,
  // Each sample is a row. The first parameter has a value for each component,
  // and any other has one for the row.
  kRows,
  kRowsOfCounts,
  kFunction,  // It uses no random bits. A bad argument gives NaN, and no error.
};

struct DistributionInfo {
  constexpr bool has_rows() const {
    return kind == Kind::kRows || kind == Kind::kRowsOfCounts;
  }
  constexpr bool has_counts() const {
    return kind == Kind::kCounts || kind == Kind::kRowsOfCounts;
  }
  constexpr bool has_log() const {
    return kind != Kind::kReal && !has_counts();
  }
  // Whether operands that are each in their range may have no f64 sample.
  constexpr bool may_refuse() const {
    return kind == Kind::kFunction || slots[0].range.whole ||
           (rule != nullptr && kind != Kind::kCounts);
  }
  constexpr Dtype default_dtype() const {
    return has_counts() ? Dtype::kI64 : Dtype::kF64;
  }

  // In the order of the kernel's operands.
  constexpr std::span<const Parameter> parameters() const {
    size_t count = 0;
    while (count < slots.size() && slots[count].name != nullptr) ++count;
    return std::span(slots).first(count);
  }

  // The row's place in the table. A distribution's never changes.
  DistributionNumber number;
  const char* name;
  Kind kind;
  std::array<Parameter, kMostOperands> slots;
  // What its Allows asks of the parameters together, for messages.
  const char* rule = nullptr;
};

namespace table {

constexpr Parameter Required(const char* name, const char* meaning,
                             Interval range, Examples examples) {
  return {
      .name = name, .meaning = meaning, .range = range, .examples = examples};
}

constexpr Parameter Optional(const char* name, double otherwise,
                             const char* meaning, Interval range,
                             Examples examples) {
  Parameter parameter = Required(name, meaning, range, examples);
  parameter.required = false;
  parameter.otherwise = otherwise;
  return parameter;
}

constexpr Parameter OrZeroInArrays(Parameter parameter) {
  parameter.zero_in_arrays = true;
  return parameter;
}

constexpr Parameter ScaleOrRate(const char* of_scale, const char* of_rate,
                                Interval range, Examples examples) {
  Parameter scale = Optional("scale", 1, of_scale, range, examples);
  scale.reciprocal = {"rate", of_rate};
  return scale;
}

// Parameters that several rows have.
constexpr Parameter GammasScale(Interval range) {
  return ScaleOrRate("Gamma's scale", "Gamma's rate", range, {1, 3});
}
inline constexpr Parameter kDf =
    Required("df", "The degrees of freedom", kAboveZero, {5, 0.7});
inline constexpr Parameter kUpper =
    Optional("upper", 0, "With 1, it is the upper tail", kFlag, {0, 1});
inline constexpr Parameter kNormalsLoc =
    Optional("loc", 0, "The mean", kFinite, {0, -2});
inline constexpr Parameter kNormalsScale =
    Optional("scale", 1, "The standard deviation", kAboveZero, {1, 3});

// The functions come last.
inline constexpr std::array kTable = {
    DistributionInfo{
        .number = 0,
        .name = "gamma",
        .kind = Kind::kPositive,
        .slots = {OrZeroInArrays(Required("shape", "Often written k or alpha",
                                          kAboveZero, {1.1644, 0.5})),
                  ScaleOrRate("The mean is shape * scale",
                              "The mean is shape / rate", kAboveZero, {1, 1})}},
    DistributionInfo{.number = 1,
                     .name = "exponential",
                     .kind = Kind::kPositive,
                     .slots = {ScaleOrRate("The mean", "The mean is 1 / rate",
                                           kAboveZero, {1, 3})}},
    DistributionInfo{.number = 2,
                     .name = "chisquare",
                     .kind = Kind::kPositive,
                     .slots = {kDf}},
    DistributionInfo{
        .number = 3,
        .name = "inverse_gamma",
        .kind = Kind::kPositive,
        .slots = {Required("shape", "That of the gamma variate", kAboveZero,
                           {1.1644, 0.5}),
                  Optional("scale", 1, "A sample is this over that variate",
                           kAboveZero, {1, 3})}},
    DistributionInfo{.number = 4,
                     .name = "beta",
                     .kind = Kind::kPositive,
                     .slots = {Required("a", "The mean is a / (a + b)",
                                        kAboveZero, {2.5, 0.5}),
                               Required("b", "The weight of the other side",
                                        kAboveZero, {1.5, 0.3})}},
    DistributionInfo{.number = 5,
                     .name = "dirichlet",
                     .kind = Kind::kRows,
                     .slots = {OrZeroInArrays(
                         Required("alpha", "A concentration for each component",
                                  kAboveZero, {1.5, 0.3}))}},
    DistributionInfo{.number = 6,
                     .name = "standard_t",
                     .kind = Kind::kReal,
                     .slots = {kDf}},
    DistributionInfo{
        .number = 7,
        .name = "f",
        .kind = Kind::kPositive,
        .slots = {Required("dfnum", "The numerator's degrees of freedom",
                           kAboveZero, {5, 0.7}),
                  Required("dfden", "The denominator's", kAboveZero,
                           {9, 1.5})}},
    DistributionInfo{
        .number = 8,
        .name = "normal",
        .kind = Kind::kReal,
        .slots = {kNormalsLoc, Optional("scale", 1, "The standard deviation",
                                        kFromZero, {1, 3})}},
    DistributionInfo{
        .number = 9,
        .name = "uniform",
        .kind = Kind::kReal,
        .slots = {Optional("low", 0, "The least value", kFinite, {0, -1}),
                  Optional("high", 1, "Samples are below it", kFinite, {1, 2})},
        .rule = "low must be at most high"},
    DistributionInfo{.number = 10,
                     .name = "poisson",
                     .kind = Kind::kCounts,
                     .slots = {Required("lam", "The mean", kFromZero, {30, 3})},
                     .rule = "for int64, it must be at most 9.2e18"},
    DistributionInfo{
        .number = 11,
        .name = "negative_binomial",
        .kind = Kind::kCounts,
        .slots = {Required("n", "The successes, which need not be whole",
                           kAboveZero, {20, 0.5}),
                  Required("p", "The chance of a success", kChance,
                           {0.4, 0.1})},
        .rule = "for int64, (n + 13 sqrt(n) + 200) (1 - p) / p must be at most "
                "9.2e18"},
    DistributionInfo{.number = 12,
                     .name = "noncentral_chisquare",
                     .kind = Kind::kPositive,
                     .slots = {kDf, Required("nonc", "The mean is df + nonc",
                                             kFromZero, {40, 2})}},
    DistributionInfo{
        .number = 13,
        .name = "compound_poisson_gamma",
        .kind = Kind::kPositive,
        .slots = {Required("lam", "The mean number of terms", kFromZero,
                           {25, 2}),
                  Required("shape", "Each term's shape", kAboveZero,
                           {1.1644, 0.5}),
                  ScaleOrRate("Each term's scale", "Each term's rate",
                              kAboveZero, {1, 3})}},
    DistributionInfo{
        .number = 14,
        .name = "truncated_gamma",
        .kind = Kind::kPositive,
        .slots = {Required("shape", "Gamma's shape", kAboveZero, {2.5, 0.5}),
                  Optional("low", 0, "The least value", kBelowInfinity,
                           {0.001, 0}),
                  Optional("high", kInfiniteF64, "The greatest value",
                           kPositive, {2000, 3000}),
                  GammasScale(kAboveZero)},
        .rule = "low must be below high, or the interval is empty"},
    DistributionInfo{.number = 15,
                     .name = "binomial",
                     .kind = Kind::kCounts,
                     .slots = {Required("n", "The trials", kTrials, {100, 12}),
                               Required("p", "The chance of a success",
                                        kProbability, {0.3, 0.8})},
                     .rule = "n must be a whole number"},
    DistributionInfo{
        .number = 16,
        .name = "multinomial",
        .kind = Kind::kRowsOfCounts,
        .slots = {Required("pvals",
                           "A chance for each component; they add up to 1",
                           kFromZero, {0.5, 0.2}),
                  Required("n", "The trials", kTrialsOfARow, {100, 12})}},
    DistributionInfo{
        .number = 17,
        .name = "gamma_cdf",
        .kind = Kind::kFunction,
        .slots = {Required("x", "Where the tail ends", kAnyNumber, {2, 0.1}),
                  Required("shape", "Gamma's shape", kPositive, {2.5, 0.5}),
                  GammasScale(kPositive), kUpper}},
    DistributionInfo{
        .number = 18,
        .name = "gamma_quantile",
        .kind = Kind::kFunction,
        .slots = {Required("p", "The tail, or its logarithm", kAnyNumber,
                           {0.0009, 0.0001}),
                  Required("shape", "Gamma's shape", kPositive, {2.5, 0.5}),
                  GammasScale(kPositive), kUpper}},
    DistributionInfo{
        .number = 19,
        .name = "gamma_shape_gradient",
        .kind = Kind::kFunction,
        .slots = {Required("x", "The sample, or its logarithm", kAnyNumber,
                           {2, 0.1}),
                  Required("shape", "Gamma's shape", kAboveZero, {2.5, 0.5}),
                  GammasScale(kAboveZero)}},
    DistributionInfo{
        .number = 20,
        .name = "dirichlet_gradient",
        .kind = Kind::kFunction,
        .slots = {Required("log_gamma",
                           "The log of the concentration's gamma variate",
                           kBelowInfinity, {0.01, -1}),
                  Required("log_rest", "The log of the others' sum",
                           kBelowInfinity, {0.02, -1}),
                  Required("alpha", "The concentration", kAboveZero,
                           {2.5, 0.5}),
                  Optional("log_other", kInfiniteF64,
                           "The log of another component's variate", kAnyNumber,
                           {-2, -3})},
        .rule = "log_gamma or log_rest must be finite"},
    DistributionInfo{.number = 21,
                     .name = "normal_cdf",
                     .kind = Kind::kFunction,
                     .slots = {Required("x", "Where the tail ends", kAnyNumber,
                                        {0.03, -0.01}),
                               kNormalsLoc, kNormalsScale, kUpper}},
    DistributionInfo{.number = 22,
                     .name = "normal_quantile",
                     .kind = Kind::kFunction,
                     .slots = {Required("p", "The tail, or its logarithm",
                                        kAnyNumber, {0.0009, 0.0001}),
                               kNormalsLoc, kNormalsScale, kUpper}},
};

}  // namespace table

using table::kTable;

inline constexpr std::span kDistributions = std::span(kTable).first(
    std::ranges::find(kTable, Kind::kFunction, &DistributionInfo::kind) -
    kTable.begin());
inline constexpr std::span kFunctions =
    std::span(kTable).subspan(kDistributions.size());

// What a request means if it names no distribution.
constexpr DistributionNumber kGamma = 0;
// Wherever a model needs a row of the table, this one stands in.
constexpr DistributionNumber kNormal = 8;

constexpr const DistributionInfo& InfoOf(DistributionNumber number) {
  return kTable.at(number);
}

static_assert(std::ranges::all_of(kTable,
                                  [](const DistributionInfo& info) {
                                    return &InfoOf(info.number) == &info;
                                  }),
              "a row's number is its place in the table");

}  // namespace gammad

#endif  // GAMMAD_KERNELS_DISTRIBUTIONS_TABLE_H_
