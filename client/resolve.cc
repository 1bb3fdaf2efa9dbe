#include "client/resolve.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "kernels/gamma_spec.h"

namespace gammad {
namespace {

// The daemon judges the names. This keeps a message far below its 4 MiB.
absl::Status CheckSize(const std::vector<std::string>& devices) {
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

}  // namespace

absl::StatusOr<Work> ResolveWork(const Distribution& distribution,
                                 const Samples& samples) {
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(samples.algorithm));
  GAMMAD_RETURN_IF_ERROR(CheckSize(samples.devices));
  GAMMAD_RETURN_IF_ERROR(CheckDimensions(samples));
  Work work = {.seed = samples.seed ? *samples.seed : DrawSeed(),
               .stream = samples.stream,
               .offset = samples.offset,
               .count = samples.count,
               .dtype = samples.dtype,
               .log = samples.log};
  GAMMAD_ASSIGN_OR_RETURN(work.distribution,
                          DistributionNamed(distribution.name));
  absl::InlinedVector<NamedValue, kMostOperands> values;
  for (const Argument& argument : distribution.arguments)
    values.push_back({argument.name, argument.value, !argument.is_scalar()});
  GAMMAD_ASSIGN_OR_RETURN(work.operands, Bind(work.distribution, values));
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  return work;
}

absl::StatusOr<Work> ResolveScalarWork(const Distribution& distribution,
                                       const Samples& samples) {
  GAMMAD_ASSIGN_OR_RETURN(const Work work, ResolveWork(distribution, samples));
  if (work.ArrayCount() != 0)
    return absl::InvalidArgumentError("a summary takes no parameter arrays");
  return work;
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

absl::StatusOr<Distribution> GammaOf(const Request& request,
                                     const Parameters& arrays) {
  if (arrays.shapes) GAMMAD_RETURN_IF_ERROR(Validate({.shape = request.shape}));
  Distribution gamma = {"gamma",
                        {arrays.shapes ? Argument("shape", arrays.shapes)
                                       : Argument("shape", request.shape)}};
  if (request.scale) gamma.arguments.emplace_back("scale", *request.scale);
  if (request.rate) gamma.arguments.emplace_back("rate", *request.rate);
  if (arrays.scales) gamma.arguments.emplace_back("scale", arrays.scales);
  if (arrays.rates) gamma.arguments.emplace_back("rate", arrays.rates);
  return gamma;
}

Samples SamplesOf(const Request& request) {
  return {request.count, request.seed, request.stream,    request.offset,
          request.dtype, request.log,  request.algorithm, request.devices};
}

bool IsQuickerInProcess(const Samples& samples) {
  // About as long to make as an empty call takes.
  constexpr uint64_t kMost = 1 << 16;
  return samples.count <= kMost && samples.devices.empty();
}

absl::StatusOr<Spec> Resolve(const Request& request) {
  GAMMAD_ASSIGN_OR_RETURN(const Distribution gamma, GammaOf(request));
  GAMMAD_ASSIGN_OR_RETURN(const Work work,
                          ResolveWork(gamma, SamplesOf(request)));
  return ToSpec(work);
}

}  // namespace gammad
