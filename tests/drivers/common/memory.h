// A driver's live allocations, by address. Every function is thread-safe.
//
// The first allocation installs a SIGSEGV handler, which reports an access to a
// guard or to device memory as a misuse and passes on every other fault.
#ifndef GAMMAD_TESTS_DRIVERS_COMMON_MEMORY_H_
#define GAMMAD_TESTS_DRIVERS_COMMON_MEMORY_H_

#include <cstddef>
#include <memory>

#include "tests/drivers/common/allocation.h"
#include "tests/drivers/common/physical_device.h"

namespace gammad::drivers {

// Returns the caller's address of new, poisoned, page-aligned memory. `size` is
// from 1 to kMaxAllocationSize.
void* Allocate(MemoryKind kind, size_t size,
               std::shared_ptr<const void> context, PhysicalDevice& device);

// Gives device memory a new address in `context`, and returns that.
void* MapInContext(std::shared_ptr<const DeviceMemory> memory,
                   std::shared_ptr<const void> context);

// Makes `allocation` live, and returns the caller's address of it.
void* AddAllocation(std::shared_ptr<Allocation> allocation);

// The allocation at or just around the caller's `address`, or null. Holding the
// result keeps it in use.
std::shared_ptr<Allocation> FindAllocation(const void* address);

// Returns false if no allocation starts at `address`. It is a misuse if the
// memory is in use or belongs to another context.
bool Free(const void* address, const void* context);

// Frees what a context that is going away still has.
void FreeAll(const void* context);

// It is a misuse if `context` may not use `allocation`.
void CheckContext(const Allocation& allocation, const void* context);

}  // namespace gammad::drivers

#endif  // GAMMAD_TESTS_DRIVERS_COMMON_MEMORY_H_
