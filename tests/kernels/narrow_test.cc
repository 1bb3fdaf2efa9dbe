#include <cmath>

#include "gtest/gtest.h"
#include "tests/support/scalar_sampler.h"

namespace gammad::scalar {
namespace {

double ValueOf(Dtype dtype, uint16_t bits) {
  return Widen(dtype, reinterpret_cast<const std::byte*>(&bits), 0);
}

// Every value of the format, and every boundary between two.
void CheckEveryValue(Dtype dtype, NarrowFormat format, uint16_t infinity) {
  const auto expect = [&](double x, uint16_t bits) {
    for (const uint16_t sign : {0, 0x8000}) {
      const Narrowed narrowed = Narrow(format, sign == 0 ? x : -x);
      ASSERT_EQ(narrowed.bits, bits | sign) << x;
      ASSERT_EQ(Bits(narrowed.value), Bits(ValueOf(dtype, bits | sign))) << x;
    }
  };
  for (uint16_t low = 0; low < infinity; ++low) {
    const uint16_t high = low + 1;
    const double upper =
        high == infinity ? format.overflow : ValueOf(dtype, high);
    const auto tie = static_cast<float>((ValueOf(dtype, low) + upper) / 2);
    const uint16_t even = low % 2 == 0 ? low : high;
    expect(ValueOf(dtype, low), low);
    expect(std::nextafter(tie, 0.0F), low);
    expect(std::nextafter(tie, HUGE_VALF), high);
    // Rounding to f32 first makes ties of its f64 neighbours, as in PyTorch.
    expect(tie, even);
    expect(std::nextafter(double{tie}, 0.0), even);
    expect(std::nextafter(double{tie}, HUGE_VAL), even);
  }
  expect(1e300, infinity);
  expect(HUGE_VAL, infinity);
  expect(5e-324, 0);
}

TEST(Narrow, F16RoundsToNearestEven) {
  CheckEveryValue(Dtype::kF16, F16Format(), 0x7C00);
}

TEST(Narrow, Bf16RoundsToNearestEven) {
  CheckEveryValue(Dtype::kBf16, Bf16Format(), 0x7F80);
}

}  // namespace
}  // namespace gammad::scalar
