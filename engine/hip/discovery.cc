#include "engine/hip/discovery.h"

#include <utility>

#include "common/status_macros.h"
#include "engine/driver_api/discovery.h"
#include "engine/hip/hip_context.h"

namespace gammad {

DeviceInfo hip::Describe(const Api& api, int device) {
  const std::string any =
      ImageName({kGamma, Operation::kFill}, Conversions::kSoftware);
  return driver_api::Describe(api, device,
                              PackedImageFor(api, device, any).status());
}

absl::StatusOr<Devices> FindHipDevices(const BackendOptions& options) {
  GAMMAD_ASSIGN_OR_RETURN(const hip::Api* api, hip::Api::Get());
  return driver_api::FindDevices(
      *api, [api](int device) { return hip::Describe(*api, device); },
      [api](driver_api::Place place) {
        return std::make_shared<hip::Context>(*api, std::move(place));
      },
      options);
}

}  // namespace gammad
