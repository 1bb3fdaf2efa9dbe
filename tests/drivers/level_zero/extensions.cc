#include "tests/drivers/level_zero/extensions.h"

#include <cstddef>

#include "absl/strings/string_view.h"
#include "tests/drivers/common/memory.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/common/pages.h"
#include "tests/drivers/common/pins.h"
#include "tests/drivers/level_zero/context.h"
#include "tests/drivers/level_zero/topology.h"

namespace gammad::drivers::level_zero {
namespace {

// As in Intel's driver, imports serve every context and are not counted: a
// range inside an earlier one succeeds, and a single release ends both.
ze_result_t ImportExternalPointer(ze_driver_handle_t driver, void* address,
                                  size_t size) {
  CheckDriver(driver);
  if (address == nullptr || size == 0) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (FindAllocation(address) != nullptr)
    Misuse("the driver's own memory was imported");
  if (!IsMapped(address, size)) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  const PhysicalDevice& tile =
      Devices::Instance().Get(RootDevices().front())->physical();
  if (AddPin({address, size, /*context=*/nullptr, /*portable=*/true, tile}))
    return ZE_RESULT_SUCCESS;
  const auto first = FindPin(address);
  const auto last = FindPin(static_cast<std::byte*>(address) + size - 1);
  if (first != nullptr && first == last) return ZE_RESULT_SUCCESS;
  if (first != nullptr && last == nullptr)
    return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
  if (first == nullptr && last != nullptr) return ZE_RESULT_ERROR_INVALID_SIZE;
  return ZE_RESULT_ERROR_OVERLAPPING_REGIONS;
}

ze_result_t ReleaseImportedPointer(ze_driver_handle_t driver, void* address) {
  CheckDriver(driver);
  return RemovePin(address) ? ZE_RESULT_SUCCESS
                            : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

}  // namespace

ze_result_t GetExtensionFunction(ze_driver_handle_t driver, const char* name,
                                 void** function) {
  CheckDriver(driver);
  const absl::string_view wanted = name;
  if (wanted == "zexDriverImportExternalPointer") {
    *function = reinterpret_cast<void*>(ImportExternalPointer);
  } else if (wanted == "zexDriverReleaseImportedPointer") {
    *function = reinterpret_cast<void*>(ReleaseImportedPointer);
  } else {
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  return ZE_RESULT_SUCCESS;
}

}  // namespace gammad::drivers::level_zero
