// The shipped CUDA kernels and the example's, unchanged, built for the host.
#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tests/drivers/common/allocation.h"
#include "tests/drivers/cuda/host_kernel.h"

// clang-format off
#include "tests/drivers/cuda/device_shims.h"
#include "kernels/cuda/kernels.cu"
namespace gammad::cuda {
#include "client/examples/gpu/advance.cu"
}  // namespace gammad::cuda
// clang-format on

namespace gammad::drivers::cuda {
namespace {

void RunGrid(const Grid& grid, absl::FunctionRef<void()> body) {
  current_grid = grid;
  // Last to first, because CUDA promises no order.
  for (current_block = grid.blocks; current_block-- != 0;) {
    std::fill(__start_gammad_shared, __stop_gammad_shared, kPoison);
    RunBlock(grid.threads, current_block, body);
  }
}

template <auto kKernel, typename... Ts>
HostKernel Describe(void (* /*kernel*/)(Ts...)) {
  const auto run = [](const Grid& grid, std::span<const Argument> arguments) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      RunGrid(grid, [&] { kKernel(arguments[kIndex].template As<Ts>()...); });
    }
    (std::index_sequence_for<Ts...>());
  };
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own size is meant.
  return {{{sizeof(Ts), std::is_pointer_v<Ts>}...}, run};
}

}  // namespace

#define GAMMAD_HOST_KERNEL(name)                              \
  {                                                           \
#name, Describe < gammad::cuda::name>(gammad::cuda::name) \
  }

const HostKernels* GammadHostKernels() {
  static const auto* const kernels = new HostKernels{
      GAMMAD_HOST_KERNEL(gammad_fill),
      GAMMAD_HOST_KERNEL(gammad_each_fill),
      GAMMAD_HOST_KERNEL(gammad_histogram),
      GAMMAD_HOST_KERNEL(gammad_reduce),
      GAMMAD_HOST_KERNEL(gammad_merge),
      GAMMAD_HOST_KERNEL(advance_clocks),
  };
  return kernels;
}

}  // namespace gammad::drivers::cuda
