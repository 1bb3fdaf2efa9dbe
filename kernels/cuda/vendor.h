// What kernels/gpu/README.md asks of a vendor, in CUDA, and then the kernels'
// bodies.
#ifndef GAMMAD_KERNELS_CUDA_VENDOR_H_
#define GAMMAD_KERNELS_CUDA_VENDOR_H_

#if GAMMAD_NATIVE_CONVERSIONS
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <cstddef>

#define GAMMAD_DEVICE_ONLY
#include "kernels/gpu/geometry.h"
#include "kernels/gpu/warp.h"
#include "kernels/work/array_layout.h"

namespace gammad::cuda {

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kAllLanes = 0xFFFFFFFF;

GAMMAD_FN uint32_t ThreadIndex() { return threadIdx.x; }
GAMMAD_FN uint32_t ThreadCount() { return blockDim.x; }
GAMMAD_FN uint32_t GroupIndex() { return blockIdx.x; }
GAMMAD_FN uint32_t GroupCount() { return gridDim.x; }
// The shuffle shows the compiler that the lanes agree, so that it keeps what
// follows from this number in the warp's uniform registers.
GAMMAD_FN uint32_t WarpInGroup() {
  return __shfl_sync(kAllLanes, threadIdx.x / kWarpSize, 0);
}
GAMMAD_FN void Barrier() { __syncthreads(); }
GAMMAD_FN uint32_t AtomicAdd(uint32_t* to, uint32_t n) {
  return atomicAdd(to, n);
}
GAMMAD_FN uint32_t AtomicClaim(uint32_t* to, uint32_t free, uint32_t n) {
  return atomicCAS(to, free, n);
}
GAMMAD_FN void AtomicMax(uint32_t* to, uint32_t n) { atomicMax(to, n); }
GAMMAD_FN uint32_t PopCount(uint32_t x) { return __popc(x); }
GAMMAD_FN uint32_t HighestBit(uint32_t x) {
  return 31 - __clz(static_cast<int>(x));
}

class Warp {
 public:
  GAMMAD_METHOD static uint32_t Lane() { return threadIdx.x % kWarpSize; }
  GAMMAD_METHOD static void Sync() { __syncwarp(kAllLanes); }

  GAMMAD_METHOD static Tally Sum(uint32_t own) {
    // Often no lane has anything, after a retry or at a large shape.
    if (__any_sync(kAllLanes, own != 0) == 0) return {0, 0};
    uint32_t sum = own;
    GAMMAD_UNROLL
    for (uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
      const uint32_t below = __shfl_up_sync(kAllLanes, sum, distance);
      if (Lane() >= distance) sum += below;
    }
    return {sum - own, __shfl_sync(kAllLanes, sum, kWarpSize - 1)};
  }

  GAMMAD_METHOD static uint32_t Least(uint32_t own) {
#if GAMMAD_NATIVE_CONVERSIONS
    // Like the native bf16 conversion, this came with sm_80.
    return __reduce_min_sync(kAllLanes, own);
#else
    GAMMAD_UNROLL
    for (int bit = 1; bit < static_cast<int>(kWarpSize); bit *= 2)
      own = min(own, __shfl_xor_sync(kAllLanes, own, bit));
    return own;
#endif
  }

  GAMMAD_METHOD static Bounds Widest(Bounds own) {
    Sync();
    GAMMAD_UNROLL
    for (int bit = 1; bit < static_cast<int>(kWarpSize); bit *= 2) {
      const double low = __shfl_xor_sync(kAllLanes, own.min, bit);
      const double high = __shfl_xor_sync(kAllLanes, own.max, bit);
      own = {low < own.min ? low : own.min, high > own.max ? high : own.max};
    }
    return own;
  }
};

// The group's local memory, whose size the launch gives.
extern __shared__ uint64_t local_memory[];

using DrawnHistogramSpace = HistogramSpace<GAMMAD_NATIVE_CONVERSIONS != 0>;
using StoredHistogramSpace = HistogramSpace<false>;
using DrawnReduceSpace = ReduceSpace;
using StoredReduceSpace = ReduceSpace;

template <typename Space>
GAMMAD_FN Warp StartWarp(Space* /*space*/) {
  Barrier();
  return {};
}

// Gives the group a copy of the binning, up to the NaN after its last edge.
template <bool kCopies>
GAMMAD_FN const Binning* NearBinning(const Binning* from,
                                     HistogramSpace<kCopies>* space) {
  if (!kCopies) return from;
  uint64_t* const to = space->binning;
  const uint32_t words =
      offsetof(Binning, edges) / sizeof(*to) + from->edge_count + 1;
  for (uint32_t i = ThreadIndex(); i < words; i += ThreadCount())
    to[i] = reinterpret_cast<const uint64_t*>(from)[i];
  return reinterpret_cast<const Binning*>(to);
}

#if GAMMAD_NATIVE_CONVERSIONS
GAMMAD_FN uint16_t NativeF16(float x) {
  return __half_as_ushort(__float2half_rn(x));
}
GAMMAD_FN uint16_t NativeBf16(float x) {
  return __bfloat16_as_ushort(__float2bfloat16_rn(x));
}
GAMMAD_FN float WidenF16(uint16_t bits) {
  return __half2float(__ushort_as_half(bits));
}
GAMMAD_FN float FloatFromBits(uint32_t bits) { return __uint_as_float(bits); }
#endif

#include "kernels/gpu/all-inl.h"

// The body of the fill kernels.
template <typename G, typename Source, typename Sink>
GAMMAD_FN void Fill(Source source, Sink sink, FillSpace<G>* space) {
  CopyLayers(space->layers);
  Warp warp = StartWarp(space);
  SweepJob<G>(source.job, SamplerFor(source, +space->layers), sink, warp,
              space->queues[WarpInGroup()]);
}

template <typename T>
using Input = const T* __restrict__;
using RawOutput = void* __restrict__;

}  // namespace gammad::cuda

// A heavy distribution needs all the registers.
#define GAMMAD_KERNEL(threads, groups)          \
  extern "C" __global__ void __launch_bounds__( \
      threads, Chosen::kEffort == Effort::kHeavy ? 1 : (groups))
#define GAMMAD_BY_VALUE const __grid_constant__
#define GAMMAD_LOCAL_MEMORY(Space, name) \
  auto* const name = reinterpret_cast<Space*>(local_memory)

#endif  // GAMMAD_KERNELS_CUDA_VENDOR_H_
