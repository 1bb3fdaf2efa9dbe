// Loads, stores and atomics. Each checks its alignment, its bounds, and that
// its address was written. Nothing unwritten may reach global memory.
//
// The first input is the address, which is narrow for shared memory and wide
// for the rest. Each function gives null for what the space does not allow.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_ACCESSES_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_ACCESSES_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

// `size` is 1, 2, 4 or 8.
Handler FindLoad(Space space, uint32_t size, bool is_signed);

// The second input is the value.
Handler FindStore(Space space, uint32_t size);

// For an operation such as "add.u32", whose operands follow the address.
Handler FindAtomic(Space space, absl::string_view operation);

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_ACCESSES_H_
