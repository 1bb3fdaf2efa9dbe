#include "engine/cuda/discovery.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "engine/cuda/cuda_context.h"
#include "engine/driver_api/discovery.h"

namespace gammad {
namespace cuda {
namespace {

absl::Status CheckCapability(const Api& api, int device) {
  GAMMAD_ASSIGN_OR_RETURN(const int capability, CapabilityOf(api, device));
  if (capability >= 75) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "its compute capability is ", capability / 10, ".", capability % 10,
      ", and gammad needs 7.5; use a newer GPU, or the CPU, which gives the "
      "same samples"));
}

}  // namespace

DeviceInfo Describe(const Api& api, int device) {
  return driver_api::Describe(api, device, CheckCapability(api, device));
}

}  // namespace cuda

absl::StatusOr<Devices> FindCudaDevices(const BackendOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const cuda::Api* api, cuda::Api::Get());
  return driver_api::FindDevices(
      *api, [api](int device) { return cuda::Describe(*api, device); },
      [api, binaries = options.binaries](driver_api::Place place) {
        return std::make_shared<cuda::Context>(*api, std::move(place),
                                               binaries);
      },
      options);
}

}  // namespace gammad
