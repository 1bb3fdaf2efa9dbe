// The Level Zero loader, opened at run time.
#ifndef GAMMAD_ENGINE_LEVEL_ZERO_ZE_API_H_
#define GAMMAD_ENGINE_LEVEL_ZERO_ZE_API_H_

#include <level_zero/ze_api.h>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/status_macros.h"

#define GAMMAD_ZE_FUNCTIONS(X)              \
  X(zeCommandListAppendBarrier)             \
  X(zeCommandListAppendLaunchKernel)        \
  X(zeCommandListAppendMemoryCopy)          \
  X(zeCommandListAppendMemoryFill)          \
  X(zeCommandListCreateImmediate)           \
  X(zeCommandListDestroy)                   \
  X(zeContextCreateEx)                      \
  X(zeContextDestroy)                       \
  X(zeContextMakeMemoryResident)            \
  X(zeDeviceGet)                            \
  X(zeDeviceGetCommandQueueGroupProperties) \
  X(zeDeviceGetModuleProperties)            \
  X(zeDeviceGetProperties)                  \
  X(zeDeviceGetStatus)                      \
  X(zeDeviceGetSubDevices)                  \
  X(zeDevicePciGetPropertiesExt)            \
  X(zeDriverGetExtensionFunctionAddress)    \
  X(zeDriverGetProperties)                  \
  X(zeEventCreate)                          \
  X(zeEventDestroy)                         \
  X(zeEventHostReset)                       \
  X(zeEventPoolCreate)                      \
  X(zeEventPoolDestroy)                     \
  X(zeEventHostSynchronize)                 \
  X(zeKernelCreate)                         \
  X(zeKernelDestroy)                        \
  X(zeKernelSetArgumentValue)               \
  X(zeKernelSetGroupSize)                   \
  X(zeMemAllocDevice)                       \
  X(zeMemAllocHost)                         \
  X(zeMemFree)                              \
  X(zeMemGetAllocProperties)                \
  X(zeModuleBuildLogDestroy)                \
  X(zeModuleBuildLogGetString)              \
  X(zeModuleCreate)                         \
  X(zeModuleDestroy)                        \
  X(zeModuleGetNativeBinary)

// Calls a function of the API and gives its result as a Status.
#define GAMMAD_ZE(api, function, ...) \
  ::gammad::ze::ToStatus(#function, (api).function(__VA_ARGS__))

namespace gammad::ze {

absl::Status ToStatus(const char* function, ze_result_t result);

struct Api {
  // Opens the loader, once. A client's program has initialised it by itself.
  static absl::StatusOr<const Api*> Get();

  // Initialises the GPU drivers.
  static absl::StatusOr<std::vector<ze_driver_handle_t>> InitDrivers();

  // The driver's own handle, for its extensions, which bypass the loader. With
  // two drivers, or ZE_ENABLE_LOADER_INTERCEPT, the loader hands out wrappers.
  static absl::StatusOr<ze_driver_handle_t> Unwrap(ze_driver_handle_t driver);

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GAMMAD_DECLARE(function) decltype(&::function) function;
  GAMMAD_ZE_FUNCTIONS(GAMMAD_DECLARE)
#undef GAMMAD_DECLARE
  // Null in a loader from before specification 1.9.
  ze_result_t (*zeCommandListIsImmediate)(ze_command_list_handle_t, ze_bool_t*);
};

// A device's sub-devices if it has any, else the device. Walking upward from a
// tile could reach tiles that the mask hides.
absl::StatusOr<std::vector<ze_device_handle_t>> ListTiles(
    const Api& api, ze_driver_handle_t driver);

// A descriptor or a set of properties, zeroed but for its type.
template <typename T>
T Tagged(ze_structure_type_t type) {
  T value{};
  value.stype = type;
  return value;
}

// The list that query(&count, items) gives, asking for its size first.
template <typename T, typename Query>
absl::StatusOr<std::vector<T>> List(Query query, const T& blank = {}) {
  uint32_t count = 0;
  GAMMAD_RETURN_IF_ERROR(query(&count, nullptr));
  std::vector<T> items(count, blank);
  if (count != 0) GAMMAD_RETURN_IF_ERROR(query(&count, items.data()));
  items.resize(count);
  return items;
}

template <typename Handle>
struct Destroyer {
  void operator()(Handle handle) const { destroy(handle); }
  ze_result_t (*destroy)(Handle) = nullptr;
};

// Owns a handle: Owned<ze_event_handle_t>(event, {api.zeEventDestroy}).
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle>>;

}  // namespace gammad::ze

#endif  // GAMMAD_ENGINE_LEVEL_ZERO_ZE_API_H_
