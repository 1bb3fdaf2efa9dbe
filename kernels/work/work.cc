#include "kernels/work/work.h"

#include <sys/random.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/kernel.h"
#include "kernels/work/elements.h"
#include "kernels/work/names.h"

namespace gammad {
namespace {

// What messages call an array of it.
std::string PluralOf(const Parameter& parameter) {
  const absl::string_view name = parameter.name;
  return name == "shape" || name == "scale" ? absl::StrCat(name, "s")
                                            : absl::StrCat("values of ", name);
}

absl::Status NoSuchParameter(const DistributionInfo& info,
                             absl::string_view name) {
  std::vector<const char*> names;
  for (const Parameter& parameter : info.parameters()) {
    names.push_back(parameter.name);
    if (parameter.reciprocal.name != nullptr)
      names.push_back(parameter.reciprocal.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat(info.name, " has no parameter ", Quoted(name), "; it takes ",
                   absl::StrJoin(names, ", ")));
}

absl::Status GivenTwice(const Parameter& parameter, const NamedValue& a,
                        const NamedValue& b) {
  const char* const reciprocal = parameter.reciprocal.name;
  if (!a.is_array && !b.is_array) {
    return absl::InvalidArgumentError(
        absl::StrCat(a.name, " is ", Shortest(a.scalar), " and ", b.name,
                     " is ", Shortest(b.scalar), "; give only one of them"));
  }
  if (reciprocal != nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("give only one of ", parameter.name, ", ", reciprocal,
                     ", ", PluralOf(parameter), " and ", reciprocal, "s"));
  }
  if (a.is_array && b.is_array)
    return absl::InvalidArgumentError(
        absl::StrCat(PluralOf(parameter), " are given twice"));
  return absl::InvalidArgumentError(
      absl::StrCat(a.name, " is ", Shortest((a.is_array ? b : a).scalar),
                   "; leave it out when ", PluralOf(parameter), " are given"));
}

absl::Status NotAmong(std::span<const DistributionInfo> rows, const char* field,
                      absl::string_view name) {
  const auto print = [](std::string* text, const DistributionInfo& info) {
    text->append(info.name);
  };
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is ", Quoted(name),
                   "; it must be one of: ", absl::StrJoin(rows, ", ", print)));
}

absl::Status CheckRows(const Work& work) {
  const DistributionInfo& info = InfoOf(work.distribution);
  if (!info.has_rows() && !(work.model && work.width != 0)) {
    if (work.width == 0 && !work.component) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("a sample of ", info.name,
                     " is one number, so it has no width and no component"));
  }
  if (work.width == 0 || work.width > kMostWidth) {
    return absl::InvalidArgumentError(
        absl::StrCat("a row of ", info.slots[0].name, " has the width ",
                     work.width, "; it must be from 1 to 2^28"));
  }
  if (work.component >= work.width) {
    return absl::InvalidArgumentError(absl::StrCat(
        "component is ", *work.component, "; a row has only ", work.width));
  }
  if (info.kind == Kind::kRowsOfCounts &&
      work.operands[0].form == Operand::Form::kScalar)
    GAMMAD_RETURN_IF_ERROR(
        CheckChances(&work.operands[0].scalar, work.width, 0));
  if (work.count <= kIndexLimit / work.values()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("count is ", work.count, " and the width is ", work.width,
                   "; their product must be at most 2^56"));
}

}  // namespace

uint64_t DrawSeed() {
  // A std::random_device takes a hundred times as long to make.
  uint64_t bits = 0;
  while (getrandom(&bits, sizeof(bits), 0) != sizeof(bits)) {
    if (errno != EINTR) std::abort();
  }
  return bits >> 11;
}

uint32_t EffortOf(DistributionNumber distribution, uint32_t width) {
  if (width != 0) return width;
  // Those that have no quick single sample solve an equation for each.
  return cpu::HasLoneSamples(distribution) ? 1 : 64;
}

const char* Work::NameOf(size_t operand) const {
  const Parameter& parameter = InfoOf(distribution).slots.at(operand);
  return operands.at(operand).form == Operand::Form::kReciprocalArray
             ? parameter.reciprocal.name
             : parameter.name;
}

Interval Work::ElementRange(size_t operand) const {
  const Parameter& parameter = InfoOf(distribution).slots.at(operand);
  Interval range = parameter.range;
  // The reciprocal of anything smaller overflows.
  if (operands.at(operand).form == Operand::Form::kReciprocalArray)
    return {0x1p-1024 + 0x1p-1074, kLargestF64, range.text};
  if (parameter.zero_in_arrays) range.lowest = 0;
  return range;
}

absl::StatusOr<DistributionNumber> DistributionNamed(absl::string_view name) {
  const DistributionNumber row = FindRow(name);
  if (row < kDistributions.size()) return row;
  return NotAmong(kDistributions, "distribution", name);
}

absl::StatusOr<DistributionNumber> FunctionNamed(absl::string_view name) {
  const DistributionNumber row = FindRow(name);
  if (row >= kDistributions.size() && row < kTable.size()) return row;
  return NotAmong(kFunctions, "function", name);
}

absl::StatusOr<DistributionNumber> RowNamed(absl::string_view name) {
  const DistributionNumber row = FindRow(name);
  if (row < kTable.size()) return row;
  return NotAmong(kDistributions, "distribution", name);
}

size_t OperandNamed(DistributionNumber distribution, absl::string_view name) {
  const uint32_t k = FindOperand(distribution, name).k;
  return k != kMostOperands ? k : InfoOf(distribution).parameters().size();
}

absl::StatusOr<Operands> Bind(DistributionNumber distribution,
                              std::span<const NamedValue> values) {
  const DistributionInfo& info = InfoOf(distribution);
  std::array<const NamedValue*, kMostOperands> given = {};
  std::array<bool, kMostOperands> reciprocals = {};
  for (const NamedValue& value : values) {
    const auto [k, reciprocal] = FindOperand(distribution, value.name);
    if (k == kMostOperands) return NoSuchParameter(info, value.name);
    if (given[k] != nullptr) return GivenTwice(info.slots[k], *given[k], value);
    given[k] = &value;
    reciprocals[k] = reciprocal;
  }
  Operands operands = {};
  for (size_t k = 0; k < kMostOperands && info.slots[k].name != nullptr; ++k) {
    const Parameter& parameter = info.slots[k];
    if (given[k] == nullptr && parameter.required)
      return absl::InvalidArgumentError(
          absl::StrCat(parameter.name, " is required"));
    auto& [scalar, form] = operands[k];
    scalar = given[k] != nullptr ? given[k]->scalar : parameter.otherwise;
    if (given[k] == nullptr) continue;
    if (given[k]->is_array) {
      form = reciprocals[k] ? Operand::Form::kReciprocalArray
                            : Operand::Form::kArray;
    } else if (reciprocals[k] || !IsPlainlyIn(parameter.range, scalar)) {
      GAMMAD_ASSIGN_OR_RETURN(scalar,
                              CheckScalar(parameter, scalar, reciprocals[k]));
    }
  }
  return operands;
}

absl::StatusOr<double> CheckScalar(const Parameter& parameter, double given,
                                   bool reciprocal) {
  const cpu::DefaultFloatMode mode;
  // Volatile, so that the comparisons and the division stay inside the mode.
  const volatile double number = given;
  const char* const name =
      reciprocal ? parameter.reciprocal.name : parameter.name;
  const Interval& range = reciprocal ? kAboveZero : parameter.range;
  if (!range.Has(number)) {
    return absl::InvalidArgumentError(absl::StrCat(
        name, " is ", Shortest(given), "; it must be ", range.text));
  }
  if (!reciprocal) return given;
  const volatile double value = 1 / number;
  if (std::isinf(value)) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " is ", Shortest(given),
                     "; it must be above 2^-1024 (about 5.6e-309), or 1/", name,
                     " overflows"));
  }
  return double{value};
}

absl::Status CheckAlgorithm(uint64_t version) {
  if (version == kAlgorithmVersion) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "algorithm is ", version, "; the only version is ", kAlgorithmVersion));
}

absl::Status CheckIndices(uint64_t offset, uint64_t count) {
  if (offset <= kIndexLimit && count <= kIndexLimit - offset)
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("offset is ", offset, " and count is ", count,
                   "; their sum must be at most 2^56 (", kIndexLimit, ")"));
}

absl::Status CheckListed(std::span<const uint64_t> indices, uint64_t first) {
  if (std::reduce(indices.begin(), indices.end(), uint64_t{0}, std::bit_or()) <
      kIndexLimit)
    return absl::OkStatus();
  const auto bad = std::ranges::find_if(
      indices, [](uint64_t index) { return index >= kIndexLimit; });
  return absl::InvalidArgumentError(absl::StrCat(
      "element ", first + (bad - indices.begin()), ": the index is ",
      static_cast<int64_t>(*bad), "; it must be from 0 to 2^56 - 1"));
}

absl::Status CheckOutput(const Work& work) {
  const DistributionInfo& info = InfoOf(work.distribution);
  const auto refuse = [&](const char* before, const char* after) {
    return absl::InvalidArgumentError(
        absl::StrCat(before, work.model ? "a model" : info.name, after));
  };
  if (work.log && !info.has_log())
    return refuse("log is set, but samples of ", " have no log output");
  if (work.dtype == Dtype::kI64 && !info.has_counts())
    return refuse("dtype is int64, but ", " does not give counts");
  if (work.floor && work.distribution != kGamma)
    return refuse("floor is set, but it is for gamma and not for ", "");
  if (work.floor && std::isnan(*work.floor))
    return absl::InvalidArgumentError("floor is nan; it must be a number");
  GAMMAD_RETURN_IF_ERROR(CheckIndices(work.offset, work.count));
  GAMMAD_RETURN_IF_ERROR(CheckRows(work));
  if (info.rule == nullptr || work.ArrayCount() != 0) return absl::OkStatus();
  const cpu::LoneSample sample = LoneOf(work);
  return cpu::Allows(sample) ? absl::OkStatus()
                             : BrokenRule(work, sample.scalars);
}

absl::Status CheckSummary(const Work& work) {
  if (work.ArrayCount() != 0)
    return absl::InvalidArgumentError("a summary takes no parameter arrays");
  if (work.width == 0 || work.component) return absl::OkStatus();
  if (work.model) {
    return absl::InvalidArgumentError(
        "a summary is of one of a model's results; name it, as with "
        "result=\"loss\" or --result loss");
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "a summary of ", InfoOf(work.distribution).name,
      " is of one component; name it, as with component=0 or --component 0"));
}

absl::Status BrokenRule(const Work& work, std::span<const double> values) {
  const DistributionInfo& info = InfoOf(work.distribution);
  std::vector<std::string> given;
  for (size_t k = 0; k < info.parameters().size(); ++k)
    given.push_back(absl::StrCat(work.NameOf(k), " is ", Shortest(values[k])));
  return absl::InvalidArgumentError(absl::StrCat(
      absl::StrJoin(given, ", "), "; ",
      info.rule != nullptr ? info.rule : "the function has no value there"));
}

KernelJob JobFor(const Work& work) {
  // g++ would zero it with an instruction that takes as long as a sample.
  static constinit KernelJob empty = {};
  KernelJob job = empty;
  job.generator = cpu::KeysFor(work.distribution, work.seed, work.stream);
  job.offset = work.offset;
  job.count = work.count;
  job.dtype = work.dtype;
  job.log = work.log ? 1 : 0;
  job.distribution = work.distribution;
  job.floor = work.floor.value_or(-kInfiniteF64);
  job.width = work.model ? 0 : work.width;
  job.component = work.component.value_or(kWholeRows);
  if (work.row) job.shared_row = reinterpret_cast<uintptr_t>(work.row->data());
  for (uint32_t k = 0; k < kMostOperands; ++k) {
    job.scalars[k] = work.operands[k].scalar;
    if (work.operands[k].form == Operand::Form::kScalar) continue;
    if (work.operands[k].is_array()) job.arrays |= 1U << k;
    job.scalars[k] = InfoOf(work.distribution).slots[k].examples[0];
  }
  if (job.arrays == 0 && job.distribution == kGamma) cpu::Prepare(job);
  return job;
}

}  // namespace gammad
