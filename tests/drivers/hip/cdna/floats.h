// The floating-point instructions that C++ has no word for, as AMD's manual of
// the instruction set describes them.
#ifndef GAMMAD_TESTS_DRIVERS_HIP_CDNA_FLOATS_H_
#define GAMMAD_TESTS_DRIVERS_HIP_CDNA_FLOATS_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "tests/drivers/hip/cdna/lanewise.h"

namespace gammad::drivers::cdna {

// The hardware's reciprocal and root are good to 2^29 units of the last place.
// With no more than that here, a result that leans on them comes out wrong.
inline double Coarse(double x) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 29 << 29);
}

// Newton's method cannot round the reciprocal of a fraction of all ones. AMD's
// division is correctly rounded, so the hardware is taken to know that one.
inline double Reciprocal(double x) {
  return ~std::bit_cast<uint64_t>(x) << 12 == 0 ? 1 / x : Coarse(1 / x);
}

inline int ExponentOf(double x) {
  return static_cast<int>(std::bit_cast<uint64_t>(x) >> 52 & 0x7FF);
}

// Scales `x`, which is one of the other two, so that a division meets no
// subnormal. The carry says that the quotient is to be scaled back.
inline Carrying<double> DivideScale(double x, double below, double above) {
  constexpr double kUp = 0x1p128;
  constexpr double kLeastNormal = std::numeric_limits<double>::min();
  if (above == 0 || below == 0) return {NAN, false};
  const bool tiny_quotient = std::abs(above / below) < kLeastNormal;
  if (ExponentOf(above) - ExponentOf(below) >= 768)
    return {x == below ? x * kUp : x, true};
  if (std::abs(below) < kLeastNormal) return {x * kUp, false};
  if (std::abs(1 / below) < kLeastNormal)
    return {!tiny_quotient || x == below ? x / kUp : x, tiny_quotient};
  if (tiny_quotient) return {x == above ? x * kUp : x, true};
  return {ExponentOf(above) <= 53 ? x * kUp : x, false};
}

// A division's last step. It scales before it rounds.
inline double DivideFused(double a, double b, double c, bool scales) {
  const double rounded = std::fma(a, b, c);
  if (!scales) return rounded;
  if (ExponentOf(c) > 1023) return rounded * 0x1p128;
  // A second rounding goes wrong only from halfway between two subnormals.
  const double rest = std::fma(a, b, c - rounded);
  const bool halfway = std::abs(std::remainder(rounded, 0x1p-946)) == 0x1p-947;
  return (halfway && rest != 0 ? std::nextafter(rounded, rest * INFINITY)
                               : rounded) *
         0x1p-128;
}

inline double DivideFixUp(double quotient, double below, double above) {
  if (!std::isfinite(below) || !std::isfinite(above) || below == 0 ||
      above == 0)
    return above / below;
  const double size = ExponentOf(above) - ExponentOf(below) < -1075 ? 0
                      : std::isnan(quotient)                        ? INFINITY
                                             : std::abs(quotient);
  return std::signbit(above) == std::signbit(below) ? size : -size;
}

// It passes over a NaN, and takes -0 for less than 0.
inline double Least(double a, double b) {
  return a < b || std::isnan(b) || (a == b && std::signbit(a)) ? a : b;
}

// `classes` has bits for the two kinds of NaN, and then from -infinity up.
template <typename T>
bool IsOfClass(T x, uint32_t classes) {
  constexpr int kQuiet = std::numeric_limits<T>::digits - 2;
  const int size = std::isinf(x) ? 3 : x == 0 ? 0 : std::isnormal(x) ? 2 : 1;
  const int bit =
      std::isnan(x) ? static_cast<int>(std::bit_cast<Bits<T>>(x) >> kQuiet & 1)
      : std::signbit(x) ? 5 - size
                        : 6 + size;
  return (classes >> bit & 1) != 0;
}

template <typename Whole>
Whole Saturated(double x) {
  using Limits = std::numeric_limits<Whole>;
  return std::isnan(x) ? 0
                       : static_cast<Whole>(std::clamp<double>(x, Limits::min(),
                                                               Limits::max()));
}

inline uint32_t HalfOf(float x) {
  const uint32_t sign = std::signbit(x) ? 0x8000 : 0;
  if (std::isnan(x)) return sign | 0x7E00;
  if (std::abs(x) >= 65520) return sign | 0x7C00;
  const int exponent = std::max(std::ilogb(x), -14);
  const auto units = static_cast<uint32_t>(
      std::nearbyint(std::ldexp(std::abs(x), 10 - exponent)));
  return sign | (((exponent + 14) << 10) + units);
}

inline float FromHalf(uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0
                         ? std::ldexp(fraction, -24)
                         : std::ldexp(1024 + fraction, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace gammad::drivers::cdna

#endif  // GAMMAD_TESTS_DRIVERS_HIP_CDNA_FLOATS_H_
