#include "client/resolve.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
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
  GAMMAD_RETURN_IF_ERROR(CheckDimensions(samples));
  Work work = {.seed = samples.seed ? *samples.seed : DrawSeed(),
               .stream = samples.stream,
               .offset = samples.offset,
               .count = samples.count,
               .log = samples.log};
  if (distribution.model) {
    if (!distribution.arguments.empty())
      return absl::InvalidArgumentError(
          "a model takes its data, and no arguments");
    work.dtype = samples.dtype.value_or(Dtype::kF64);
    work.component = distribution.component;
    GAMMAD_RETURN_IF_ERROR(
        model::BindModel(distribution.model, distribution.result, work));
    return work;
  }
  GAMMAD_ASSIGN_OR_RETURN(work.distribution,
                          DistributionNamed(distribution.name));
  work.dtype =
      samples.dtype.value_or(InfoOf(work.distribution).default_dtype());
  GAMMAD_RETURN_IF_ERROR(BindArguments(distribution, work));
  return work;
}

NamedValues ValuesOf(const Distribution& distribution) {
  NamedValues values;
  for (const Argument& argument : distribution.arguments)
    values.push_back({argument.name, argument.value, !argument.is_scalar()});
  return values;
}

absl::Status BindArguments(const Distribution& distribution, Work& work) {
  const DistributionInfo& info = InfoOf(work.distribution);
  work.width = distribution.width;
  work.component = distribution.component;
  for (const Argument& argument : distribution.arguments) {
    if (info.has_rows() && work.width == 0 &&
        argument.name == info.slots[0].name && argument.array &&
        !argument.array->dimensions.empty())
      work.width =
          std::clamp<int64_t>(argument.array->dimensions.back(), 0, UINT32_MAX);
  }
  GAMMAD_ASSIGN_OR_RETURN(work.operands,
                          Bind(work.distribution, ValuesOf(distribution)));
  return CheckOutput(work);
}

absl::StatusOr<BoundWork> ResolveFill(const Distribution& distribution,
                                      const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ResolveWork(distribution, samples));
  const int64_t flat[] = {static_cast<int64_t>(samples.count)};
  GAMMAD_ASSIGN_OR_RETURN(StridedWork strided,
                          ResolveArrays(distribution, work,
                                        samples.dimensions.empty()
                                            ? std::span<const int64_t>(flat)
                                            : std::span(samples.dimensions)));
  GAMMAD_RETURN_IF_ERROR(ShareEqualRows(strided));
  BoundWork bound = {std::move(strided)};
  for (const Argument& argument : distribution.arguments) {
    const size_t k = OperandNamed(work.distribution, argument.name);
    bound.columns.at(k) = argument.values && work.width != 0 && k != 0
                              ? Repeated(argument.values, work.width)
                              : argument.values;
  }
  return bound;
}

absl::StatusOr<Work> ResolveSummary(const Distribution& distribution,
                                    const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(Work work, ResolveWork(distribution, samples));
  if (samples.dimensions.size() > 1)
    return absl::InvalidArgumentError(
        "a summary is of all its samples, so its size is one number and it has "
        "no dimensions");
  if (work.width != 0 && !HasColumns(distribution)) {
    GAMMAD_ASSIGN_OR_RETURN(StridedWork one,
                            ResolveArrays(distribution, work, {}));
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

absl::Status CheckDimensions(const Samples& samples) {
  if (samples.dimensions.empty()) return absl::OkStatus();
  GAMMAD_ASSIGN_OR_RETURN(const uint64_t product, CountOf(samples.dimensions));
  if (product == samples.count) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "count is ", samples.count, ", but the dimensions hold ", product));
}

bool HasColumns(const Distribution& distribution) {
  return std::ranges::any_of(
      distribution.arguments,
      [](const Argument& argument) { return argument.values != nullptr; });
}

absl::StatusOr<StridedWork> ResolveArrays(const Distribution& distribution,
                                          const Work& work,
                                          std::span<const int64_t> dimensions) {
  GivenArrays arrays = {};
  for (const Argument& argument : distribution.arguments) {
    if (argument.array)
      arrays.at(OperandNamed(work.distribution, argument.name)) =
          &*argument.array;
  }
  return Broadcast(work, dimensions, arrays);
}

Column ColumnOf(std::span<const double> values) {
  return [values](uint64_t first, std::span<double> out) {
    if (first + out.size() > values.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("a parameter array has ", values.size(),
                       " elements, which is fewer than count"));
    }
    std::ranges::copy(values.subspan(first, out.size()), out.begin());
    return absl::OkStatus();
  };
}

}  // namespace gammad
