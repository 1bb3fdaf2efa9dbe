// CUDA C++'s keywords, variables and intrinsics, for a host compiler. Include
// it last before the kernels' source. The threads of a block never run at the
// same time, so the atomics need not be atomic.
#ifndef GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_SHIMS_H_
#define GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_SHIMS_H_

#if GAMMAD_NATIVE_CONVERSIONS
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
#include <vector_types.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tests/drivers/cuda/fibers.h"
#include "tests/drivers/cuda/host_kernel.h"
#include "tests/drivers/cuda/warp_shims.h"

namespace gammad::drivers::cuda {

// The launch and the block that are running.
inline Grid current_grid;
inline uint32_t current_block;

#if GAMMAD_NATIVE_CONVERSIONS
inline __nv_bfloat16 ToBf16(float x) {
  return current_grid.truncate_bf16 ? __float2bfloat16_rz(x)
                                    : __float2bfloat16_rn(x);
}
#endif

}  // namespace gammad::drivers::cuda

// NOLINTBEGIN(bugprone-reserved-identifier): NVIDIA chose the names.
#undef __global__
#undef __launch_bounds__
#undef __shared__
#define __global__
#define __launch_bounds__(...)
// The kernels have only the shared memory that the launch gives them, which
// host_kernels.cc defines.
#define __shared__
#undef __grid_constant__
#define __grid_constant__

#define threadIdx (uint3{::gammad::drivers::cuda::CurrentThread(), 0, 0})
#define blockIdx (uint3{::gammad::drivers::cuda::current_block, 0, 0})
#define blockDim (uint3{::gammad::drivers::cuda::current_grid.threads, 1, 1})
#define gridDim (uint3{::gammad::drivers::cuda::current_grid.blocks, 1, 1})
#define __float2bfloat16_rn ::gammad::drivers::cuda::ToBf16

inline void __syncthreads() { gammad::drivers::cuda::SyncThreads(); }
inline int __clz(int x) { return std::countl_zero(static_cast<uint32_t>(x)); }
inline int __popc(uint32_t x) { return std::popcount(x); }
inline float __uint_as_float(uint32_t x) { return std::bit_cast<float>(x); }
// NOLINTEND(bugprone-reserved-identifier)

inline uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }
inline uint32_t max(uint32_t a, uint32_t b) { return a > b ? a : b; }

template <typename T>
T atomicAdd(T* to, std::type_identity_t<T> n) {
  return std::exchange(*to, *to + n);
}

inline uint32_t atomicCAS(uint32_t* to, uint32_t expected, uint32_t n) {
  return std::exchange(*to, *to == expected ? n : *to);
}

inline uint32_t atomicMax(uint32_t* to, uint32_t n) {
  return std::exchange(*to, max(*to, n));
}

#endif  // GAMMAD_TESTS_DRIVERS_CUDA_DEVICE_SHIMS_H_
