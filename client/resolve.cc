#include "client/resolve.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/work/names.h"
#include "kernels/work/work.h"
#include "model/program.h"

namespace gammad {
namespace {

// Of a column with a value for each row. It is asked for whole rows.
Column Repeated(Column values, uint32_t width) {
  return [values = std::move(values), width](uint64_t first,
                                             std::span<double> out) {
    const size_t rows = out.size() / width;
    absl::Status status = values(first / width, out.first(rows));
    for (size_t i = rows; i-- != 0;)
      std::ranges::fill(out.subspan(i * width, width), double{out[i]});
    return status;
  };
}

}  // namespace

absl::Status CheckDevices(const std::vector<std::string>& devices) {
  constexpr size_t kMostEntries = 256;
  constexpr size_t kLongestEntry = 1024;
  if (devices.size() > kMostEntries) {
    return absl::InvalidArgumentError(
        absl::StrCat("devices has ", devices.size(), " entries; at most ",
                     kMostEntries, " are allowed"));
  }
  for (const std::string& entry : devices) {
    if (entry.size() <= kLongestEntry) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("devices has ", Quoted(entry), ", which at ", entry.size(),
                     " bytes is too long to name a device"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Work> ResolveWork(const Distribution& distribution,
                                 const Samples& samples) {
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(samples.algorithm));
  GAMMAD_RETURN_IF_ERROR(CheckDevices(samples.devices));
  GAMMAD_RETURN_IF_ERROR(CheckDimensions(samples.dimensions, samples.count));
  Work work = {.seed = samples.seed ? *samples.seed : DrawSeed(),
               .stream = samples.stream,
               .offset = samples.offset,
               .count = samples.count,
               .log = samples.log};
  const DistributionNumber row = FindRow(distribution.name);
  work.dtype = samples.dtype.value_or(
      row < kTable.size() ? InfoOf(row).default_dtype() : Dtype::kF64);
  GAMMAD_RETURN_IF_ERROR(BindDistribution(distribution, work));
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  return work;
}

NamedValues ValuesOf(const Distribution& distribution) {
  NamedValues values;
  for (const Argument& argument : distribution.arguments)
    values.emplace_back() = {argument.name, argument.value,
                             !argument.is_scalar()};
  return values;
}

ArrayRefs ArraysOf(const Distribution& distribution, const Work& work) {
  ArrayRefs arrays;
  for (const Argument& argument : distribution.arguments) {
    if (!argument.array) continue;
    const uint32_t k = FindOperand(work.distribution, argument.name).k;
    if (k != kMostOperands) arrays[k] = ArrayRef::To(*argument.array);
  }
  return arrays;
}

uint32_t WidthOf(const Work& work, const ArrayRefs& arrays) {
  if (work.width != 0 || !InfoOf(work.distribution).has_rows() || !arrays[0] ||
      arrays[0]->dimensions.empty())
    return work.width;
  return std::clamp<int64_t>(arrays[0]->dimensions.back(), 0, UINT32_MAX);
}

absl::Status BindDistribution(const Distribution& distribution, Work& work) {
  work.component = distribution.component;
  if (distribution.model) {
    if (!distribution.arguments.empty())
      return absl::InvalidArgumentError(
          "a model takes its data, and no arguments");
    return model::BindModel(distribution.model, distribution.result, work);
  }
  GAMMAD_ASSIGN_OR_RETURN(work.distribution,
                          DistributionNamed(distribution.name));
  work.width = distribution.width;
  if (InfoOf(work.distribution).has_rows())
    work.width = WidthOf(work, ArraysOf(distribution, work));
  GAMMAD_ASSIGN_OR_RETURN(work.operands,
                          Bind(work.distribution, ValuesOf(distribution)));
  return absl::OkStatus();
}

absl::StatusOr<BoundWork> ResolveFill(const Distribution& distribution,
                                      const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ResolveWork(distribution, samples));
  const int64_t flat[] = {static_cast<int64_t>(samples.count)};
  BoundWork bound = {{work, {}, {}}};
  GAMMAD_RETURN_IF_ERROR(
      Broadcast(samples.dimensions.empty() ? std::span<const int64_t>(flat)
                                           : std::span(samples.dimensions),
                ArraysOf(distribution, work), bound.strided));
  GAMMAD_RETURN_IF_ERROR(ShareEqualRows(bound.strided));
  for (const Argument& argument : distribution.arguments) {
    const size_t k = OperandNamed(work.distribution, argument.name);
    bound.columns.at(k) = argument.values && work.width != 0 && k != 0
                              ? Repeated(argument.values, work.width)
                              : argument.values;
  }
  return bound;
}

absl::StatusOr<std::span<const int64_t>> SampleDimensions(
    const Work& work, std::span<const int64_t> of_result) {
  if (work.width == 0) return of_result;
  if (of_result.empty() || of_result.back() != work.width)
    return absl::InvalidArgumentError(
        absl::StrCat("out must hold whole rows, whose width is ", work.width));
  return of_result.first(of_result.size() - 1);
}

absl::Status CheckSummarySize(std::span<const int64_t> dimensions) {
  if (dimensions.size() <= 1) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a summary is of all its samples, so its size is one number and it has "
      "no dimensions");
}

absl::StatusOr<Work> ResolveSummary(const Distribution& distribution,
                                    const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(Work work, ResolveWork(distribution, samples));
  GAMMAD_RETURN_IF_ERROR(CheckSummarySize(samples.dimensions));
  if (work.width != 0 && !HasColumns(distribution)) {
    StridedWork one = {work, {}, {}};
    GAMMAD_RETURN_IF_ERROR(Broadcast({}, ArraysOf(distribution, work), one));
    GAMMAD_RETURN_IF_ERROR(ShareEqualRows(one));
    work.operands = one.work.operands;
    work.row = one.work.row;
  }
  GAMMAD_RETURN_IF_ERROR(CheckSummary(work));
  return work;
}

absl::Status MayStayHere(const Work& work, bool caller_is_silent) {
  if (caller_is_silent) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the width is ", work.width, ", and a daemon takes at most ",
      kMaxElements,
      "; name no device and no transport, and this process makes the rows"));
}

absl::Status CheckDimensions(std::span<const int64_t> dimensions,
                             uint64_t count) {
  if (dimensions.empty()) return absl::OkStatus();
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t product, CountOf(dimensions));
  if (product == count) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("count is ", count, ", but the dimensions hold ", product));
}

bool HasColumns(const Distribution& distribution) {
  return std::ranges::any_of(
      distribution.arguments,
      [](const Argument& argument) { return argument.values != nullptr; });
}

Column ColumnOf(std::span<const double> values) {
  return [values](uint64_t first, std::span<double> out) {
    if (first + out.size() > values.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("a parameter array has ", values.size(),
                       " elements, which is fewer than count"));
    }
    std::copy_n(values.data() + first, out.size(), out.data());
    return absl::OkStatus();
  };
}

}  // namespace gammad
