#include "kernels/elements.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/spec.h"

namespace gammad {

absl::Status ValidateElements(Parameter parameter,
                              std::span<const double> values, uint64_t first) {
  // Positive numbers are ordered as their bits are, and all others lie beyond.
  const uint64_t lowest = parameter == Parameter::kRate
                              ? std::bit_cast<uint64_t>(0x1p-1024) + 1
                              : 1;
  const auto highest =
      std::bit_cast<uint64_t>(std::numeric_limits<double>::max());
  const auto outside = [=](double x) {
    const auto bits = std::bit_cast<uint64_t>(x);
    return (bits - lowest) | (highest - bits) | bits;
  };
  uint64_t signs = 0;
  for (const double x : values) signs |= outside(x);
  if (signs >> 63 == 0) return absl::OkStatus();

  const auto bad = std::ranges::find_if(
      values, [=](double x) { return outside(x) >> 63 != 0; });
  absl::Status why;
  if (parameter == Parameter::kShape) why = Validate({.shape = *bad});
  if (parameter == Parameter::kScale) why = Validate({.scale = *bad});
  if (parameter == Parameter::kRate)
    why = ResolveScale(std::nullopt, *bad).status();
  return absl::InvalidArgumentError(absl::StrCat(
      "element ", first + (bad - values.begin()), ": ", why.message()));
}

void RatesToScales(std::span<double> values) {
  const cpu::DefaultFloatMode mode;
  for (double& x : values) x = 1 / x;
}

absl::Status ImportElements(Parameter parameter, const std::byte* from,
                            std::span<double> to, uint64_t first) {
  std::memcpy(to.data(), from, to.size_bytes());
  GAMMAD_RETURN_IF_ERROR(ValidateElements(parameter, to, first));
  if (parameter == Parameter::kRate) RatesToScales(to);
  return absl::OkStatus();
}

}  // namespace gammad
