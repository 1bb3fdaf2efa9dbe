#include "client/request.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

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

absl::StatusOr<Spec> Resolve(const Request& request) {
  GAMMAD_RETURN_IF_ERROR(CheckAlgorithm(request.algorithm));
  GAMMAD_RETURN_IF_ERROR(CheckSize(request.devices));
  GAMMAD_ASSIGN_OR_RETURN(const double scale,
                          ResolveScale(request.scale, request.rate));
  const Spec spec = {.shape = request.shape,
                     .scale = scale,
                     .seed = request.seed ? *request.seed : DrawSeed(),
                     .stream = request.stream,
                     .offset = request.offset,
                     .count = request.count,
                     .dtype = request.dtype,
                     .log = request.log};
  GAMMAD_RETURN_IF_ERROR(Validate(spec));
  return spec;
}

}  // namespace gammad
