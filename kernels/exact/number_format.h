// The values that a dtype can hold.

#ifndef GAMMAD_KERNELS_EXACT_NUMBER_FORMAT_H_
#define GAMMAD_KERNELS_EXACT_NUMBER_FORMAT_H_

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/work/kernel_job.h"

namespace gammad {

// Its range holds any quotient of two f64s, and its precision their midpoints.
using Real = long double;

struct Format {
  Real Spacing(Real x) const {
    return std::ldexp(1.0L,
                      std::max(std::ilogb(x), 1 - max_exponent) - digits + 1);
  }

  // The least value from x on. The first that overflows stands for infinity.
  Real Ceil(Real x) const {
    const Real overflow = std::ldexp(1.0L, max_exponent + 1);
    x = std::clamp(x, Spacing(overflow / 2) - overflow, overflow);
    return std::ceil(x / Spacing(x)) * Spacing(x) + 0;
  }

  Real GapBelow(Real value) const {
    return Spacing(value - Spacing(value) / 4);
  }
  Real MidpointBelow(Real value) const { return value - GapBelow(value) / 2; }

  double SmallestNormal() const { return std::ldexp(1.0, 1 - max_exponent); }

  int digits;
  int max_exponent;
};

inline Format FormatOf(Dtype dtype) {
  constexpr std::array<Format, 5> kFormats = {
      {{53, 1023}, {24, 127}, {11, 15}, {8, 127}, {53, 1023}}};
  return kFormats.at(static_cast<size_t>(dtype));
}

}  // namespace gammad

#endif  // GAMMAD_KERNELS_EXACT_NUMBER_FORMAT_H_
