#ifndef GAMMAD_TESTS_SUPPORT_CONSUMER_H_
#define GAMMAD_TESTS_SUPPORT_CONSUMER_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/cuda/cuda_api.h"
#include "engine/hip/hip_api.h"
#include "gammad/client.h"

namespace gammad {

// A simulation's side of a GPU: a context of its own on one of the daemon's
// devices. For the thread that opened it. The context is never destroyed.
class Consumer {
 public:
  static absl::StatusOr<std::unique_ptr<Consumer>> Open(
      const DeviceReport& device);

  virtual ~Consumer() = default;

  virtual DeviceTarget target() const = 0;

  // Host memory that is never freed.
  virtual absl::StatusOr<std::byte*> AllocatePinned(size_t bytes) = 0;

  // Copies device memory to the host.
  virtual absl::Status Fetch(std::span<const std::byte> from,
                             std::byte* to) = 0;
};

absl::StatusOr<std::unique_ptr<Consumer>> OpenStreamConsumer(
    const absl::StatusOr<const driver_api::Api*>& opened,
    DeviceTarget (*target_of)(const void*), const std::string& uuid);
absl::StatusOr<std::unique_ptr<Consumer>> OpenLevelZeroConsumer(
    const std::string& uuid);

inline absl::StatusOr<std::unique_ptr<Consumer>> Consumer::Open(
    const DeviceReport& device) {
#if GAMMAD_WITH_CUDA
  if (device.backend == "cuda")
    return OpenStreamConsumer(cuda::Api::Get(), DeviceTarget::Cuda,
                              device.uuid);
#endif
#if GAMMAD_WITH_HIP
  if (device.backend == "hip")
    return OpenStreamConsumer(hip::Api::Get(), DeviceTarget::Hip, device.uuid);
#endif
#if GAMMAD_WITH_LEVEL_ZERO
  if (device.backend == "ze") return OpenLevelZeroConsumer(device.uuid);
#endif
  return absl::NotFoundError(device.id + " has no memory of its own");
}

}  // namespace gammad

#endif  // GAMMAD_TESTS_SUPPORT_CONSUMER_H_
