// The interface between the driver and the CUDA kernels built for the
// host. Each variant of the kernels is a shared library of its own, because the
// two define the same names differently.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_HOST_KERNEL_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_HOST_KERNEL_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tests/drivers/common/commands.h"

namespace gammad::drivers::cuda {

// What a block can ask for, on the largest device.
inline constexpr uint32_t kMostSharedBytes = 227 << 10;

struct Grid {
  uint32_t blocks;
  uint32_t threads;
  uint32_t shared_bytes;
  bool truncate_bf16;
};

struct HostKernel {
  std::vector<Parameter> parameters;
  // Returns when the kernel has finished. One call at a time in a process.
  void (*run)(const Grid& grid, std::span<const Argument> arguments);
};

using HostKernels = std::map<std::string, HostKernel>;

// The one symbol that a variant exports. The result is never destroyed.
extern "C" __attribute__((visibility("default"))) const HostKernels*
GammadHostKernels();

}  // namespace gammad::drivers::cuda

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_HOST_KERNEL_H_
