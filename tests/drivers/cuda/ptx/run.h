// Runs a decoded kernel. README.md lists what counts as a misuse.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_PTX_RUN_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_PTX_RUN_H_

#include <span>

#include "tests/drivers/common/commands.h"
#include "tests/drivers/cuda/ptx/program.h"
#include "tests/drivers/cuda/ptx/warp.h"

namespace gammad::drivers::ptx {

// Returns when the kernel has finished. It may touch the memory that its
// arguments list, and no other. Thread-safe.
void Run(const Program& program, const Grid& grid,
         std::span<const Argument> arguments);

}  // namespace gammad::drivers::ptx

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_PTX_RUN_H_
