// Every distribution's name, number and parameters. Validation, its messages,
// gammactl's flags, the wire and the manual's table all follow from this table,
// and cmake/Distributions.cmake builds the kernels of each of its rows.
#ifndef GAMMAD_KERNELS_DISTRIBUTIONS_TABLE_H_
#define GAMMAD_KERNELS_DISTRIBUTIONS_TABLE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "kernels/work/kernel_job.h"

namespace gammad {

// The values that a parameter may have, both ends included.
struct Interval {
  constexpr bool Has(double x) const { return x >= lowest && x <= highest; }

  double lowest;
  double highest;
  const char* text;  // Completes "it must be ...".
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

// A second name for a positive parameter, under which a caller gives 1 / value.
struct Reciprocal {
  const char* name = nullptr;
  const char* meaning = nullptr;
};

struct Parameter {
  const char* name = nullptr;
  const char* plural = nullptr;  // What messages call an array of it.
  const char* meaning = nullptr;
  Interval range = {};
  bool zero_in_arrays = false;  // An element of an array may be 0 too.
  bool required = true;
  double otherwise = 0;  // Its value if it is not required, and not given.
  Reciprocal reciprocal = {};
  // Two ordinary values, for the long launches of a device's self-test. Between
  // them they should take each of the kernel's main paths.
  std::array<double, 2> examples = {};
};

// What a row of the table gives.
enum class Kind {
  kReal,
  kPositive,  // Its samples have logarithms.
  kCounts,
  kRows,  // Each sample is a row of shares. Its one parameter has a value for
          // each.
  kFunction,  // It uses no random bits. A bad argument gives NaN, and no error.
};

struct DistributionInfo {
  constexpr bool has_log() const {
    return kind != Kind::kReal && kind != Kind::kCounts;
  }
  constexpr Dtype default_dtype() const {
    return kind == Kind::kCounts ? Dtype::kI64 : Dtype::kF64;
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

// The functions come last.
inline constexpr std::array kTable = {
    DistributionInfo{
        .number = 0,
        .name = "gamma",
        .kind = Kind::kPositive,
        .slots = {{{.name = "shape",
                    .plural = "shapes",
                    .meaning = "Often written k or alpha",
                    .range = kAboveZero,
                    .zero_in_arrays = true,
                    .examples = {1.1644, 0.5}},
                   {.name = "scale",
                    .plural = "scales",
                    .meaning = "The mean is shape * scale",
                    .range = kAboveZero,
                    .required = false,
                    .otherwise = 1,
                    .reciprocal = {"rate", "The mean is shape / rate"},
                    .examples = {1, 1}}}}},
    DistributionInfo{.number = 1,
                     .name = "exponential",
                     .kind = Kind::kPositive,
                     .slots = {{{.name = "scale",
                                 .plural = "scales",
                                 .meaning = "The mean",
                                 .range = kAboveZero,
                                 .required = false,
                                 .otherwise = 1,
                                 .reciprocal = {"rate", "The mean is 1 / rate"},
                                 .examples = {1, 3}}}}},
    DistributionInfo{.number = 2,
                     .name = "chisquare",
                     .kind = Kind::kPositive,
                     .slots = {{{.name = "df",
                                 .plural = "values of df",
                                 .meaning = "The degrees of freedom",
                                 .range = kAboveZero,
                                 .examples = {5, 0.7}}}}},
    DistributionInfo{
        .number = 3,
        .name = "inverse_gamma",
        .kind = Kind::kPositive,
        .slots = {{{.name = "shape",
                    .plural = "shapes",
                    .meaning = "That of the gamma variate",
                    .range = kAboveZero,
                    .examples = {1.1644, 0.5}},
                   {.name = "scale",
                    .plural = "scales",
                    .meaning = "A sample is this over that variate",
                    .range = kAboveZero,
                    .required = false,
                    .otherwise = 1,
                    .examples = {1, 3}}}}},
    DistributionInfo{.number = 4,
                     .name = "beta",
                     .kind = Kind::kPositive,
                     .slots = {{{.name = "a",
                                 .plural = "values of a",
                                 .meaning = "The mean is a / (a + b)",
                                 .range = kAboveZero,
                                 .examples = {2.5, 0.5}},
                                {.name = "b",
                                 .plural = "values of b",
                                 .meaning = "The weight of the other side",
                                 .range = kAboveZero,
                                 .examples = {1.5, 0.3}}}}},
    DistributionInfo{
        .number = 5,
        .name = "dirichlet",
        .kind = Kind::kRows,
        .slots = {{{.name = "alpha",
                    .plural = "values of alpha",
                    .meaning = "A concentration for each component",
                    .range = kAboveZero,
                    .zero_in_arrays = true,
                    .examples = {1.5, 0.3}}}}},
    DistributionInfo{.number = 6,
                     .name = "standard_t",
                     .kind = Kind::kReal,
                     .slots = {{{.name = "df",
                                 .plural = "values of df",
                                 .meaning = "The degrees of freedom",
                                 .range = kAboveZero,
                                 .examples = {5, 0.7}}}}},
    DistributionInfo{
        .number = 7,
        .name = "f",
        .kind = Kind::kPositive,
        .slots = {{{.name = "dfnum",
                    .plural = "values of dfnum",
                    .meaning = "The numerator's degrees of freedom",
                    .range = kAboveZero,
                    .examples = {5, 0.7}},
                   {.name = "dfden",
                    .plural = "values of dfden",
                    .meaning = "The denominator's",
                    .range = kAboveZero,
                    .examples = {9, 1.5}}}}},
    DistributionInfo{.number = 8,
                     .name = "normal",
                     .kind = Kind::kReal,
                     .slots = {{{.name = "loc",
                                 .plural = "values of loc",
                                 .meaning = "The mean",
                                 .range = kFinite,
                                 .required = false,
                                 .otherwise = 0,
                                 .examples = {0, -2}},
                                {.name = "scale",
                                 .plural = "scales",
                                 .meaning = "The standard deviation",
                                 .range = kFromZero,
                                 .required = false,
                                 .otherwise = 1,
                                 .examples = {1, 3}}}}},
    DistributionInfo{.number = 9,
                     .name = "uniform",
                     .kind = Kind::kReal,
                     .slots = {{{.name = "low",
                                 .plural = "values of low",
                                 .meaning = "The least value",
                                 .range = kFinite,
                                 .required = false,
                                 .otherwise = 0,
                                 .examples = {0, -1}},
                                {.name = "high",
                                 .plural = "values of high",
                                 .meaning = "Samples are below it",
                                 .range = kFinite,
                                 .required = false,
                                 .otherwise = 1,
                                 .examples = {1, 2}}}},
                     .rule = "low must be at most high"},
    DistributionInfo{.number = 10,
                     .name = "poisson",
                     .kind = Kind::kCounts,
                     .slots = {{{.name = "lam",
                                 .plural = "values of lam",
                                 .meaning = "The mean",
                                 .range = kFromZero,
                                 .examples = {30, 3}}}},
                     .rule = "for int64, it must be at most 9.2e18"},
    DistributionInfo{
        .number = 11,
        .name = "negative_binomial",
        .kind = Kind::kCounts,
        .slots = {{{.name = "n",
                    .plural = "values of n",
                    .meaning = "The successes, which need not be whole",
                    .range = kAboveZero,
                    .examples = {20, 0.5}},
                   {.name = "p",
                    .plural = "values of p",
                    .meaning = "The chance of a success",
                    .range = kChance,
                    .examples = {0.4, 0.1}}}},
        .rule = "for int64, (n + 13 sqrt(n) + 200) (1 - p) / p must be at most "
                "9.2e18"},
    DistributionInfo{.number = 12,
                     .name = "noncentral_chisquare",
                     .kind = Kind::kPositive,
                     .slots = {{{.name = "df",
                                 .plural = "values of df",
                                 .meaning = "The degrees of freedom",
                                 .range = kAboveZero,
                                 .examples = {5, 0.7}},
                                {.name = "nonc",
                                 .plural = "values of nonc",
                                 .meaning = "The mean is df + nonc",
                                 .range = kFromZero,
                                 .examples = {40, 2}}}}},
    DistributionInfo{.number = 13,
                     .name = "compound_poisson_gamma",
                     .kind = Kind::kPositive,
                     .slots = {{{.name = "lam",
                                 .plural = "values of lam",
                                 .meaning = "The mean number of terms",
                                 .range = kFromZero,
                                 .examples = {25, 2}},
                                {.name = "shape",
                                 .plural = "shapes",
                                 .meaning = "Each term's shape",
                                 .range = kAboveZero,
                                 .examples = {1.1644, 0.5}},
                                {.name = "scale",
                                 .plural = "scales",
                                 .meaning = "Each term's scale",
                                 .range = kAboveZero,
                                 .required = false,
                                 .otherwise = 1,
                                 .reciprocal = {"rate", "Each term's rate"},
                                 .examples = {1, 3}}}}},
    DistributionInfo{
        .number = 14,
        .name = "truncated_gamma",
        .kind = Kind::kPositive,
        .slots = {{{.name = "shape",
                    .plural = "shapes",
                    .meaning = "Gamma's shape",
                    .range = kAboveZero,
                    .examples = {2.5, 0.5}},
                   {.name = "low",
                    .plural = "values of low",
                    .meaning = "The least value",
                    .range = kBelowInfinity,
                    .required = false,
                    .otherwise = 0,
                    .examples = {0.001, 0}},
                   {.name = "high",
                    .plural = "values of high",
                    .meaning = "The greatest value",
                    .range = kPositive,
                    .required = false,
                    .otherwise = kInfiniteF64,
                    .examples = {2000, 3000}},
                   {.name = "scale",
                    .plural = "scales",
                    .meaning = "Gamma's scale",
                    .range = kAboveZero,
                    .required = false,
                    .otherwise = 1,
                    .reciprocal = {"rate", "Gamma's rate"},
                    .examples = {1, 3}}}},
        .rule = "low must be below high, or the interval is empty"},
    DistributionInfo{.number = 15,
                     .name = "gamma_cdf",
                     .kind = Kind::kFunction,
                     .slots = {{{.name = "x",
                                 .plural = "values of x",
                                 .meaning = "Where the tail ends",
                                 .range = kAnyNumber,
                                 .examples = {2, 0.1}},
                                {.name = "shape",
                                 .plural = "shapes",
                                 .meaning = "Gamma's shape",
                                 .range = kPositive,
                                 .examples = {2.5, 0.5}},
                                {.name = "scale",
                                 .plural = "scales",
                                 .meaning = "Gamma's scale",
                                 .range = kPositive,
                                 .required = false,
                                 .otherwise = 1,
                                 .reciprocal = {"rate", "Gamma's rate"},
                                 .examples = {1, 3}},
                                {.name = "upper",
                                 .plural = "values of upper",
                                 .meaning = "With 1, it is the upper tail",
                                 .range = kFlag,
                                 .required = false,
                                 .otherwise = 0,
                                 .examples = {0, 1}}}}},
    DistributionInfo{.number = 16,
                     .name = "gamma_quantile",
                     .kind = Kind::kFunction,
                     .slots = {{{.name = "p",
                                 .plural = "values of p",
                                 .meaning = "The tail, or its logarithm",
                                 .range = kAnyNumber,
                                 .examples = {0.0009, 0.0001}},
                                {.name = "shape",
                                 .plural = "shapes",
                                 .meaning = "Gamma's shape",
                                 .range = kPositive,
                                 .examples = {2.5, 0.5}},
                                {.name = "scale",
                                 .plural = "scales",
                                 .meaning = "Gamma's scale",
                                 .range = kPositive,
                                 .required = false,
                                 .otherwise = 1,
                                 .reciprocal = {"rate", "Gamma's rate"},
                                 .examples = {1, 3}},
                                {.name = "upper",
                                 .plural = "values of upper",
                                 .meaning = "With 1, it is the upper tail",
                                 .range = kFlag,
                                 .required = false,
                                 .otherwise = 0,
                                 .examples = {0, 1}}}}},
    DistributionInfo{.number = 17,
                     .name = "gamma_shape_gradient",
                     .kind = Kind::kFunction,
                     .slots = {{{.name = "x",
                                 .plural = "values of x",
                                 .meaning = "The sample, or its logarithm",
                                 .range = kAnyNumber,
                                 .examples = {2, 0.1}},
                                {.name = "shape",
                                 .plural = "shapes",
                                 .meaning = "Gamma's shape",
                                 .range = kAboveZero,
                                 .examples = {2.5, 0.5}},
                                {.name = "scale",
                                 .plural = "scales",
                                 .meaning = "Gamma's scale",
                                 .range = kAboveZero,
                                 .required = false,
                                 .otherwise = 1,
                                 .reciprocal = {"rate", "Gamma's rate"},
                                 .examples = {1, 3}}}}},
    DistributionInfo{
        .number = 18,
        .name = "dirichlet_gradient",
        .kind = Kind::kFunction,
        .slots = {{{.name = "log_gamma",
                    .plural = "values of log_gamma",
                    .meaning = "The log of the concentration's gamma variate",
                    .range = kBelowInfinity,
                    .examples = {0.01, -1}},
                   {.name = "log_rest",
                    .plural = "values of log_rest",
                    .meaning = "The log of the others' sum",
                    .range = kBelowInfinity,
                    .examples = {0.02, -1}},
                   {.name = "alpha",
                    .plural = "values of alpha",
                    .meaning = "The concentration",
                    .range = kAboveZero,
                    .examples = {2.5, 0.5}},
                   {.name = "log_other",
                    .plural = "values of log_other",
                    .meaning = "The log of another component's variate",
                    .range = kAnyNumber,
                    .required = false,
                    .otherwise = kInfiniteF64,
                    .examples = {-2, -3}}}},
        .rule = "log_gamma or log_rest must be finite"},
};

inline constexpr std::span kDistributions = std::span(kTable).first(
    std::ranges::find(kTable, Kind::kFunction, &DistributionInfo::kind) -
    kTable.begin());
inline constexpr std::span kFunctions =
    std::span(kTable).subspan(kDistributions.size());

// What a request means if it names no distribution.
constexpr DistributionNumber kGamma = 0;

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
