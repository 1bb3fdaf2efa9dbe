#include "engine/level_zero/ze_api.h"

#include <level_zero/loader/ze_loader.h>

#include "absl/strings/str_cat.h"
#include "common/shared_library.h"

namespace gammad::ze {
namespace {

constexpr const char* kLoader = "libze_loader.so.1";

// ze_init_driver_type_desc_t of specification 1.10, which older headers lack.
struct InitDriverTypeDesc {
  uint32_t stype = 0x00020021;
  const void* next = nullptr;
  uint32_t flags = 1;  // GPUs.
};

absl::StatusOr<Api> Load() {
  GAMMAD_ASSIGN_OR_RETURN(const SharedLibrary loader,
                          SharedLibrary::Open(kLoader));
  Api api{};
#define GAMMAD_FIND(function) \
  GAMMAD_RETURN_IF_ERROR(loader.Find(#function, api.function));
  GAMMAD_ZE_FUNCTIONS(GAMMAD_FIND)
#undef GAMMAD_FIND
  loader.Find("zeCommandListIsImmediate", api.zeCommandListIsImmediate)
      .IgnoreError();
  return api;
}

const char* Meaning(ze_result_t result) {
  switch (result) {
    case ZE_RESULT_ERROR_DEVICE_LOST:
      return "the device was lost";
    case ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET:
      return "the device needs a reset";
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
      return "out of host memory";
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
      return "out of device memory";
    case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
      return "the module did not build";
    case ZE_RESULT_ERROR_UNINITIALIZED:
      return "no driver has a GPU";
    default:
      return "error";
  }
}

}  // namespace

absl::Status ToStatus(const char* function, ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return absl::OkStatus();
  absl::StatusCode code = absl::StatusCode::kInternal;
  if (result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ||
      result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY) {
    code = absl::StatusCode::kResourceExhausted;
  } else if (result == ZE_RESULT_ERROR_DEVICE_LOST ||
             result == ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET) {
    code = absl::StatusCode::kUnavailable;
  }
  return {code, absl::StrCat(function, ": ", Meaning(result), " (0x",
                             absl::Hex(static_cast<uint32_t>(result)), ")")};
}

absl::StatusOr<const Api*> Api::Get() {
  static const auto* const kApi = new absl::StatusOr<Api>(Load());
  if (!kApi->ok()) return kApi->status();
  return &**kApi;
}

// The two routes must not be mixed, so the handles come from one of them.
absl::StatusOr<std::vector<ze_driver_handle_t>> Api::InitDrivers() {
  GAMMAD_ASSIGN_OR_RETURN(const SharedLibrary loader,
                          SharedLibrary::Open(kLoader));
  ze_result_t (*init_drivers)(uint32_t*, ze_driver_handle_t*,
                              InitDriverTypeDesc*) = nullptr;
  if (loader.Find("zeInitDrivers", init_drivers).ok()) {
    auto drivers = List<ze_driver_handle_t>([&](uint32_t* count, auto items) {
      InitDriverTypeDesc desc;
      return ToStatus("zeInitDrivers", init_drivers(count, items, &desc));
    });
    // A new loader finds nothing this way over a driver older than 1.10.
    if (drivers.ok() && !drivers->empty()) return drivers;
  }
  decltype(&zeInit) init = nullptr;
  decltype(&zeDriverGet) get = nullptr;
  GAMMAD_RETURN_IF_ERROR(loader.Find("zeInit", init));
  GAMMAD_RETURN_IF_ERROR(loader.Find("zeDriverGet", get));
  GAMMAD_RETURN_IF_ERROR(ToStatus("zeInit", init(ZE_INIT_FLAG_GPU_ONLY)));
  return List<ze_driver_handle_t>([&](uint32_t* count, auto items) {
    return ToStatus("zeDriverGet", get(count, items));
  });
}

absl::StatusOr<ze_driver_handle_t> Api::Unwrap(ze_driver_handle_t driver) {
  GAMMAD_ASSIGN_OR_RETURN(const SharedLibrary loader,
                          SharedLibrary::Open(kLoader));
  decltype(&zelLoaderTranslateHandle) translate = nullptr;
  GAMMAD_RETURN_IF_ERROR(loader.Find("zelLoaderTranslateHandle", translate));
  void* own = nullptr;
  GAMMAD_RETURN_IF_ERROR(ToStatus("zelLoaderTranslateHandle",
                                  translate(ZEL_HANDLE_DRIVER, driver, &own)));
  return static_cast<ze_driver_handle_t>(own);
}

absl::StatusOr<std::vector<ze_device_handle_t>> ListTiles(
    const Api& api, ze_driver_handle_t driver) {
  GAMMAD_ASSIGN_OR_RETURN(
      const auto devices,
      List<ze_device_handle_t>([&](uint32_t* count, auto items) {
        return GAMMAD_ZE(api, zeDeviceGet, driver, count, items);
      }));
  std::vector<ze_device_handle_t> tiles;
  for (ze_device_handle_t device : devices) {
    GAMMAD_ASSIGN_OR_RETURN(
        const auto parts,
        List<ze_device_handle_t>([&](uint32_t* count, auto items) {
          return GAMMAD_ZE(api, zeDeviceGetSubDevices, device, count, items);
        }));
    if (parts.empty()) tiles.push_back(device);
    tiles.insert(tiles.end(), parts.begin(), parts.end());
  }
  return tiles;
}

}  // namespace gammad::ze
