#include "kernels/elements.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "kernels/cpu/float_mode.h"

namespace gammad {
namespace {

// True only if all values are in a range whose ends are not negative. Such
// numbers are ordered as their bits are, and all others lie beyond them, so the
// test needs no branch.
bool SurelyWithin(std::span<const double> values, uint64_t lowest,
                  uint64_t highest) {
  uint64_t signs = 0;
  for (const double x : values) {
    const auto bits = std::bit_cast<uint64_t>(x);
    signs |= (bits - lowest) | (highest - bits) | bits;
  }
  return (signs | lowest | highest) >> 63 == 0;
}

}  // namespace

absl::Status ValidateElements(const Work& work, size_t operand,
                              std::span<const double> values, uint64_t first) {
  const Parameter& parameter = InfoOf(work.distribution).slots.at(operand);
  const bool reciprocal =
      work.operands.at(operand).form == Operand::Form::kReciprocalArray;
  // The reciprocal of anything smaller overflows.
  constexpr uint64_t kLeastDivisor = std::bit_cast<uint64_t>(0x1p-1024) + 1;
  if (SurelyWithin(values,
                   std::max(std::bit_cast<uint64_t>(parameter.range.lowest),
                            reciprocal ? kLeastDivisor : 0),
                   std::bit_cast<uint64_t>(parameter.range.highest))) {
    return absl::OkStatus();
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const absl::Status why =
        CheckScalar(parameter, values[i], reciprocal).status();
    if (why.ok()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("element ", first + i, ": ", why.message()));
  }
  return absl::OkStatus();
}

void ResolveElements(const Operand& operand, std::span<double> values) {
  if (operand.form != Operand::Form::kReciprocalArray) return;
  const cpu::DefaultFloatMode mode;
  for (double& x : values) x = 1 / x;
}

absl::Status ImportElements(const Work& work, size_t operand,
                            const std::byte* from, std::span<double> to,
                            uint64_t first) {
  std::memcpy(to.data(), from, to.size_bytes());
  GAMMAD_RETURN_IF_ERROR(ValidateElements(work, operand, to, first));
  ResolveElements(work.operands.at(operand), to);
  return absl::OkStatus();
}

}  // namespace gammad
