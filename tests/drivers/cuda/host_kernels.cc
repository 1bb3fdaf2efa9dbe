// The shipped CUDA kernels and the example's, unchanged, built for the host.
#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tests/drivers/common/allocation.h"
#include "tests/drivers/common/misuse.h"
#include "tests/drivers/cuda/host_kernel.h"

// clang-format off
#include "tests/drivers/cuda/device_shims.h"
#include "kernels/cuda/vendor.h"
namespace gammad::cuda {
#if GAMMAD_IS_GAMMA
#include "kernels/gpu/entry/each_fill-inl.h"
#include "kernels/gpu/entry/fill-inl.h"
#include "kernels/gpu/entry/histogram-inl.h"
#include "kernels/gpu/entry/moments-inl.h"
#endif
#if GAMMAD_IS_Rows
#include "kernels/gpu/entry/rows_fill-inl.h"
#elif !GAMMAD_NATIVE_CONVERSIONS
#include "kernels/gpu/entry/strided_fill-inl.h"
#if !GAMMAD_IS_Function
#include "kernels/gpu/entry/loaded_fill-inl.h"
#endif
#if GAMMAD_IS_GAMMA
#include "kernels/gpu/entry/stored-inl.h"
#endif
#endif
// With room to show a write just past the end.
uint64_t local_memory[drivers::cuda::kMostSharedBytes / sizeof(uint64_t) + 4096];
#include "examples/gpu/advance.cu"
}  // namespace gammad::cuda
// clang-format on

namespace gammad::drivers::cuda {
namespace {

void RunGrid(const Grid& grid, absl::FunctionRef<void()> body) {
  current_grid = grid;
  const auto shared =
      std::as_writable_bytes(std::span(gammad::cuda::local_memory));
  const auto beyond = shared.subspan(grid.shared_bytes);
  std::ranges::fill(beyond, kPoison);
  // Last to first, because CUDA promises no order.
  for (current_block = grid.blocks; current_block-- != 0;) {
    std::ranges::fill(shared.first(grid.shared_bytes), kPoison);
    RunBlock(grid.threads, current_block, body);
  }
  if (std::ranges::count(beyond, kPoison) != std::ssize(beyond))
    Misuse("a write past the launch's ", grid.shared_bytes,
           " bytes of shared memory");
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
  static const auto* const kernels = new HostKernels {
#if GAMMAD_IS_GAMMA
    GAMMAD_HOST_KERNEL(gammad_fill), GAMMAD_HOST_KERNEL(gammad_each_fill),
        GAMMAD_HOST_KERNEL(gammad_histogram), GAMMAD_HOST_KERNEL(gammad_reduce),
        GAMMAD_HOST_KERNEL(gammad_merge),
#endif
#if GAMMAD_IS_Rows
        GAMMAD_HOST_KERNEL(gammad_rows_fill),
#elif !GAMMAD_NATIVE_CONVERSIONS
    GAMMAD_HOST_KERNEL(gammad_strided_fill),
#if !GAMMAD_IS_Function
        GAMMAD_HOST_KERNEL(gammad_loaded_fill),
#endif
#if GAMMAD_IS_GAMMA
        GAMMAD_HOST_KERNEL(gammad_stored_histogram),
        GAMMAD_HOST_KERNEL(gammad_stored_reduce),
        GAMMAD_HOST_KERNEL(gammad_tally),
        GAMMAD_HOST_KERNEL(gammad_next_replay),
#endif
#endif
        GAMMAD_HOST_KERNEL(advance_clocks),
  };
  return kernels;
}

}  // namespace gammad::drivers::cuda
