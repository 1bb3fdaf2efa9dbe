#ifndef GAMMAD_ENGINE_CUDA_CUDA_CONTEXT_H_
#define GAMMAD_ENGINE_CUDA_CUDA_CONTEXT_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "engine/cuda/cuda_api.h"
#include "engine/driver_api/context.h"

namespace gammad::cuda {

// Ten times the device's compute capability.
absl::StatusOr<int> CapabilityOf(const Api& api, int device);

// A device's primary context, or a caller's.
class Context final : public driver_api::Context {
 public:
  Context(const Api& api, driver_api::Place place,
          std::shared_ptr<BinaryCache> binaries)
      : driver_api::Context(api, std::move(place)),
        cuda_(api),
        binaries_(std::move(binaries)) {}

 private:
  absl::StatusOr<Loaded> Load(const std::string& image_name) override;
  absl::StatusOr<Group> ReadyGroup(void* function, Kernel kernel,
                                   Conversions conversions) override;

  const Api& cuda_;
  const std::shared_ptr<BinaryCache> binaries_;
};

}  // namespace gammad::cuda

#endif  // GAMMAD_ENGINE_CUDA_CUDA_CONTEXT_H_
