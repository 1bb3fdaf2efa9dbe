// Device memory that is shared as a dma-buf. Every function is thread-safe.
#ifndef GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_DMA_BUF_H_
#define GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_DMA_BUF_H_

#include <level_zero/ze_api.h>

#include <cstddef>
#include <memory>

#include "tests/drivers/common/allocation.h"
#include "tests/drivers/common/device_memory.h"
#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers::level_zero {

// Creates or imports memory, as the `extension` of an allocation's descriptor
// asks. That may be null.
ze_result_t ObtainMemory(const void* extension, size_t size,
                         PhysicalDevice& tile,
                         std::shared_ptr<const DeviceMemory>& memory);

// Gives the same descriptor every time. It stays the driver's, and it is a
// misuse if the caller has closed it.
ze_result_t Export(const Allocation& allocation,
                   ze_external_memory_export_fd_t& request);

// Closes the descriptor, if any, of the allocation that starts at `address`.
void CloseExport(const void* address);

}  // namespace gammad::drivers::level_zero

#endif  // GAMMAD_TESTS_DRIVERS_LEVEL_ZERO_DMA_BUF_H_
