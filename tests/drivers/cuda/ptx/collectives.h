// The instructions that a warp's lanes execute together, and the registers that
// tell a thread where it is.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_COLLECTIVES_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_COLLECTIVES_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "tests/drivers/cuda/ptx/arithmetic.h"
#include "tests/drivers/cuda/ptx/program.h"

namespace gammad::drivers::ptx {

// Its inputs leave out the mask that ends its operands, which RequireFullMask
// takes. A shuffle's second result has " in range" after the opcode.
std::optional<Operation> FindCollective(absl::string_view opcode);

void RequireFullMask(const Instruction& instruction, Warp& warp);

// What bar.warp.sync does besides that.
void SyncWarp(const Instruction& instruction, Warp& warp);

// Reads a register such as "%tid.x". Null if unknown.
Handler FindSpecialRegister(absl::string_view name);

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_COLLECTIVES_H_
