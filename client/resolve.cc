#include "client/resolve.h"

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
  Work work = {.seed = samples.seed ? *samples.seed : DrawSeed(),
               .stream = samples.stream,
               .offset = samples.offset,
               .count = samples.count,
               .dtype = samples.dtype,
               .log = samples.log};
  GAMMAD_ASSIGN_OR_RETURN(work.distribution,
                          DistributionNamed(distribution.name));
  std::vector<NamedValue> values;
  values.reserve(distribution.arguments.size());
  for (const Argument& argument : distribution.arguments)
    values.push_back(
        {argument.name, argument.value, argument.values != nullptr});
  GAMMAD_ASSIGN_OR_RETURN(work.operands, Bind(work.distribution, values));
  GAMMAD_RETURN_IF_ERROR(CheckOutput(work));
  return work;
}

absl::StatusOr<Distribution> GammaOf(const Request& request,
                                     const Parameters& arrays) {
  if (arrays.shapes) GAMMAD_RETURN_IF_ERROR(Validate({.shape = request.shape}));
  Distribution gamma = {"gamma", {{"shape", request.shape, arrays.shapes}}};
  if (request.scale) gamma.arguments.push_back({"scale", *request.scale});
  if (request.rate) gamma.arguments.push_back({"rate", *request.rate});
  if (arrays.scales)
    gamma.arguments.push_back({.name = "scale", .values = arrays.scales});
  if (arrays.rates)
    gamma.arguments.push_back({.name = "rate", .values = arrays.rates});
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
