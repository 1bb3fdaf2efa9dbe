#include "kernels/work/dtypes.h"

#include <bit>

#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/work/kernel_job.h"

namespace gammad {
namespace {

// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/all-inl.h"
#include "kernels/arithmetic/stored-inl.h"
// clang-format on

}  // namespace

absl::string_view NameOf(Dtype dtype) {
  constexpr std::array kNames = {"f64", "f32", "f16", "bf16", "int64"};
  return kNames.at(static_cast<size_t>(dtype));
}

double Widen(Dtype dtype, const std::byte* data, size_t i) {
  static_assert(std::endian::native == std::endian::little,
                "samples are delivered as they lie in memory");
  if (dtype == Dtype::kF64) return ReadElement<double>(data, i);
  if (dtype == Dtype::kI64)
    return static_cast<double>(ReadElement<int64_t>(data, i));
  const cpu::DefaultFloatMode mode;
  if (dtype == Dtype::kF32) return ReadElement<float>(data, i);
  const auto bits = ReadElement<uint16_t>(data, i);
  return ElementAt(&bits, dtype);
}

std::vector<double> WidenAll(Dtype dtype, const std::byte* data, size_t count) {
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = Widen(dtype, data, i);
  return values;
}

}  // namespace gammad
