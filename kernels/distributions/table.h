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

#include "kernels/kernel_job.h"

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
  bool required = true;
  double otherwise = 0;  // Its value if it is not required, and not given.
  Reciprocal reciprocal = {};
  // Two ordinary values, for the long launches of a device's self-test. Between
  // them they should take each of the kernel's main paths.
  std::array<double, 2> examples = {};
};

struct DistributionInfo {
  // In the order of the kernel's operands.
  constexpr std::span<const Parameter> parameters() const {
    size_t count = 0;
    while (count < slots.size() && slots[count].name != nullptr) ++count;
    return std::span(slots).first(count);
  }

  // The row's place in the table. It never changes once it is released.
  DistributionNumber number;
  const char* name;
  bool has_log;  // Whether its samples are positive, and so have logarithms.
  std::array<Parameter, kMostOperands> slots;
};

inline constexpr std::array kDistributions = {
    DistributionInfo{
        .number = 0,
        .name = "gamma",
        .has_log = true,
        .slots = {{{.name = "shape",
                    .plural = "shapes",
                    .meaning = "Often written k or alpha",
                    .range = kAboveZero,
                    .examples = {1.1644, 0.5}},
                   {.name = "scale",
                    .plural = "scales",
                    .meaning = "The mean is shape * scale",
                    .range = kAboveZero,
                    .required = false,
                    .otherwise = 1,
                    .reciprocal = {"rate", "The mean is shape / rate"},
                    .examples = {1, 1}}}}},
};

// What a request means if it names no distribution.
constexpr DistributionNumber kGamma = 0;

constexpr const DistributionInfo& InfoOf(DistributionNumber number) {
  return kDistributions.at(number);
}

// The most that any row has, which is what buffers must have room for.
constexpr size_t kMostParameters = [] {
  size_t most = 0;
  for (const DistributionInfo& info : kDistributions)
    most = std::max(most, info.parameters().size());
  return most;
}();

static_assert(std::ranges::all_of(kDistributions,
                                  [](const DistributionInfo& info) {
                                    return &InfoOf(info.number) == &info;
                                  }),
              "a row's number is its place in the table");

}  // namespace gammad

#endif  // GAMMAD_KERNELS_DISTRIBUTIONS_TABLE_H_
