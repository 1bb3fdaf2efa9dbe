#ifndef GAMMAD_ENGINE_HIP_HIP_CONTEXT_H_
#define GAMMAD_ENGINE_HIP_HIP_CONTEXT_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "engine/driver_api/context.h"
#include "engine/hip/hip_api.h"

namespace gammad::hip {

// The gzip of a module's machine code for a device. It fails if the build has
// none for that architecture.
absl::StatusOr<std::span<const uint8_t>> PackedImageFor(
    const Api& api, int device, const std::string& image_name);

// HIP has no contexts, so this is a device.
class Context final : public driver_api::Context {
 public:
  Context(const Api& api, driver_api::Place place)
      : driver_api::Context(api, std::move(place)), hip_(api) {}

 private:
  absl::StatusOr<Loaded> Load(const std::string& image_name) override;
  absl::StatusOr<Group> ReadyGroup(void* /*function*/, Kernel kernel,
                                   Conversions /*conversions*/) override {
    return HipGroup(kernel);
  }

  const Api& hip_;
};

}  // namespace gammad::hip

#endif  // GAMMAD_ENGINE_HIP_HIP_CONTEXT_H_
