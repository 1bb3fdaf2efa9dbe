#include "tests/drivers/common/shared_memory.h"

#include <bit>

#include "tests/drivers/common/pages.h"

namespace gammad::drivers {

SharedMemory::SharedMemory(size_t size, uint32_t grain, uint32_t warps)
    : shift_(std::countr_zero(grain)),
      bytes_(size, kPoison),
      grains_((size + grain - 1) / grain),
      sync_times_(warps) {}

void SharedMemory::StartThreadBlock() {
  ++thread_block_;
  SyncThreads();
}

}  // namespace gammad::drivers
