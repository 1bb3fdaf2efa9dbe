#include "kernels/work/elements.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/arithmetic/constants.h"
#include "kernels/cpu/float_mode.h"

namespace gammad {
namespace {

namespace scalar {
// clang-format off
#include "kernels/arithmetic/scalar_lanes-inl.h"
#include "kernels/arithmetic/sampling-inl.h"
#include "kernels/distributions/multinomial-inl.h"
// clang-format on
}  // namespace scalar
using scalar::MultinomialDistribution;

size_t FirstOutside(const Interval& range, std::span<const double> values) {
  return cpu::FirstOutside(range.lowest, range.highest, values);
}

// Of elements that are not negative.
size_t FirstRowOfZeros(const double* rows, size_t width, size_t count) {
  const auto is_zero = [](double x) {
    return std::bit_cast<uint64_t>(x) << 1 == 0;
  };
  size_t i = 0;
  while (i < count &&
         !std::all_of(rows + i * width, rows + (i + 1) * width, is_zero))
    ++i;
  return i;
}

// In the order of the kernels.
double SumOf(const double* row, size_t width, size_t step) {
  double sum = 0;
  for (size_t k = 0; k < width; ++k) sum += row[k * step];
  return sum;
}

// Of rows whose elements are in their ranges.
size_t FirstBadRow(const Work& work, const cpu::Arrays& arrays, size_t count) {
  const size_t width = work.width;
  const DistributionInfo& info = InfoOf(work.distribution);
  if (!info.has_counts()) return FirstRowOfZeros(arrays[0], width, count);
  const cpu::DefaultFloatMode mode;
  const double* const chances = arrays[0];
  const double* const trials = arrays[1];
  size_t i = 0;
  while (i < count &&
         (chances == nullptr || MultinomialDistribution::AddsUpToOne(
                                    SumOf(chances + i * width, width, 1))) &&
         (trials == nullptr || info.slots[1].range.Has(trials[i * width])))
    ++i;
  return i;
}

cpu::Arrays Advanced(const Work& work, cpu::Arrays arrays, size_t samples) {
  for (const double*& array : arrays)
    array += array != nullptr ? samples * work.elements() : 0;
  return arrays;
}

// What is wrong with the arrays' first sample, which is sample `index`.
absl::Status Describe(const Work& work, const cpu::Arrays& arrays,
                      uint64_t index) {
  const auto at_element = [](uint64_t i, const absl::Status& why) {
    return absl::InvalidArgumentError(
        absl::StrCat("element ", i, ": ", why.message()));
  };
  const size_t width = work.elements();
  std::array<double, kMostOperands> values = {};
  for (size_t k = 0; k < kMostOperands; ++k) {
    values[k] = arrays[k] != nullptr ? *arrays[k] : work.operands[k].scalar;
    if (arrays[k] == nullptr) continue;
    const Interval range = work.ElementRange(k);
    const size_t i = range.whole && !range.Has(*arrays[k])
                         ? 0
                         : FirstOutside(range, {arrays[k], width});
    if (i == width) continue;
    Parameter parameter = InfoOf(work.distribution).slots.at(k);
    if (parameter.zero_in_arrays) parameter.range = kFromZero;
    return at_element(
        k == 0 ? index * width + i : index,
        CheckScalar(parameter, arrays[k][i],
                    work.operands[k].form == Operand::Form::kReciprocalArray)
            .status());
  }
  if (work.width == 0) return at_element(index, BrokenRule(work, values));
  return absl::InvalidArgumentError(absl::StrCat(
      "row ", index, ": ",
      InfoOf(work.distribution).has_counts()
          ? std::string(CheckChances(arrays[0], width, 1).message())
          : "alpha has only zeros; at least one must be above 0"));
}

}  // namespace

size_t FirstBadSample(const Work& work, const cpu::Arrays& arrays,
                      size_t count) {
  const size_t width = work.elements();
  for (size_t k = 0; k < kMostOperands; ++k) {
    if (arrays[k] != nullptr)
      count = FirstOutside(work.ElementRange(k), {arrays[k], count * width}) /
              width;
  }
  if (work.width != 0) return FirstBadRow(work, arrays, count);
  const DistributionInfo& info = InfoOf(work.distribution);
  if (info.rule == nullptr && info.kind != Kind::kFunction) return count;
  return cpu::FirstRefused(LoneOf(work), arrays, count);
}

std::vector<size_t> BadSamples(const Work& work, cpu::Arrays arrays,
                               size_t count) {
  std::vector<size_t> bad;
  // Short looks keep the time linear, however many are bad.
  for (size_t i = FirstBadSample(work, arrays, count); i < count;) {
    const size_t look = std::min<size_t>(count - i, 16);
    const size_t good = FirstBadSample(work, Advanced(work, arrays, i), look);
    i += good;
    if (good != look) bad.push_back(i++);
  }
  return bad;
}

absl::Status ValidateElements(const Work& work, const cpu::Arrays& arrays,
                              size_t count, uint64_t first) {
  const size_t i = FirstBadSample(work, arrays, count);
  return i == count ? absl::OkStatus()
                    : Describe(work, Advanced(work, arrays, i), first + i);
}

absl::Status CheckChances(const double* row, size_t width, size_t step) {
  const cpu::DefaultFloatMode mode;
  const double sum = SumOf(row, width, step);
  if (MultinomialDistribution::AddsUpToOne(sum)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "pvals add up to ", Shortest(sum), "; the sum must be within 1e-5 of 1"));
}

absl::Status ShareRow(std::vector<double> row, Work& work) {
  GAMMAD_RETURN_IF_ERROR(ValidateElements(work, {row.data()}, 1, 0));
  work.operands[0].form = Operand::Form::kRow;
  work.row = std::make_shared<const std::vector<double>>(std::move(row));
  return absl::OkStatus();
}

void ResolveElements(const Operand& operand, std::span<double> values) {
  if (operand.form == Operand::Form::kReciprocalArray) cpu::Invert(values);
}

}  // namespace gammad
