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

size_t FirstOutside(const Interval& range, std::span<const double> values) {
  if (SurelyWithin(values, std::bit_cast<uint64_t>(range.lowest),
                   std::bit_cast<uint64_t>(range.highest)))
    return values.size();
  const cpu::DefaultFloatMode mode;
  return std::ranges::find_if_not(values,
                                  [&](double x) { return range.Has(x); }) -
         values.begin();
}

}  // namespace

absl::Status ValidateElements(const Work& work, size_t operand,
                              std::span<const double> values, uint64_t first) {
  const size_t i = FirstOutside(work.ElementRange(operand), values);
  if (i == values.size()) return absl::OkStatus();
  const absl::Status why =
      CheckScalar(
          InfoOf(work.distribution).slots.at(operand), values[i],
          work.operands.at(operand).form == Operand::Form::kReciprocalArray)
          .status();
  return absl::InvalidArgumentError(
      absl::StrCat("element ", first + i, ": ", why.message()));
}

size_t FirstBadElement(const Work& work, const cpu::Arrays& arrays,
                       size_t count) {
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (arrays[k] != nullptr)
      count = FirstOutside(work.ElementRange(k), {arrays[k], count});
  }
  return count;
}

std::vector<size_t> BadElements(const Work& work, cpu::Arrays arrays,
                                size_t count) {
  std::vector<size_t> bad;
  if (FirstBadElement(work, arrays, count) == count) return bad;
  for (size_t i = 0; i < count; ++i) {
    if (FirstBadElement(work, arrays, 1) == 0) bad.push_back(i);
    for (const double*& array : arrays) array += array != nullptr ? 1 : 0;
  }
  return bad;
}

absl::Status DescribeBadElement(const Work& work, const cpu::Arrays& arrays,
                                uint64_t index) {
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (arrays[k] != nullptr)
      GAMMAD_RETURN_IF_ERROR(ValidateElements(work, k, {arrays[k], 1}, index));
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
