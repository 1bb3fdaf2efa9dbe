// What HIP has beside that which it shares with CUDA. The build needs none of
// ROCm's headers, so their numbers and layouts are here, as from ROCm 6.0 on.
#ifndef GAMMAD_ENGINE_HIP_HIP_API_H_
#define GAMMAD_ENGINE_HIP_HIP_API_H_

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "engine/driver_api/api.h"

// Our name, HIP's, and the parameters.
#define GAMMAD_HIP_FUNCTIONS(X)                                             \
  X(set_device, hipSetDevice, int)                                          \
  X(device_properties, hipGetDevicePropertiesR0600, DeviceProperties*, int) \
  X(pointer_attributes, hipPointerGetAttributes, PointerAttributes*,        \
    const void*)                                                            \
  /* It returns the device, or -1. */                                       \
  X(stream_device, hipGetStreamDeviceId, void*)                             \
  X(take_last_error, hipGetLastError)

namespace gammad::hip {

// hipDeviceProp_tR0600. A new layout gets a new name.
struct alignas(8) DeviceProperties {
  std::array<std::byte, 1160> before;
  std::array<char, 256> target;  // Such as "gfx90a:sramecc+:xnack-".
  std::array<std::byte, 56> after;
};

// hipPointerAttribute_t.
struct PointerAttributes {
  static constexpr int kUnregistered = 0;
  static constexpr int kDeviceMemory = 2;

  int type;
  int device;
  const void* device_address;
  const void* host_address;
  int is_managed;
  unsigned flags;
};

class Api final : public driver_api::Api {
 public:
  // Opens and initialises the runtime, once.
  static absl::StatusOr<const Api*> Get();

  explicit Api(SharedLibrary library);

  std::string VersionText() const override;
  absl::StatusOr<driver_api::Place> Retain(int device) const override {
    return driver_api::Place{device};
  }
  absl::Status CheckSharing() const override;

  // Such as "gfx90a".
  absl::StatusOr<std::string> ArchitectureOf(int device) const;

#define GAMMAD_DECLARE(name, hip, ...) Function<__VA_ARGS__> name;
  GAMMAD_HIP_FUNCTIONS(GAMMAD_DECLARE)
#undef GAMMAD_DECLARE

 private:
  absl::Status Start() override;
  std::optional<int> Enter(const driver_api::Place& place) const override;
  void Leave(int before) const override;
  const char* OnError(int result) const override;
  void* ShareableHandle(int& fd) const override;

  int version_ = 0;  // 100 times the major version, plus the minor.
  const char* (*error_name_)(int) = nullptr;
};

}  // namespace gammad::hip

#endif  // GAMMAD_ENGINE_HIP_HIP_API_H_
